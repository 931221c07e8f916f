export type { Problem } from "./contents.ts";
export { type JudgedProof, type Verification, verifyRun } from "./folder/verify.ts";
export type { Evidence } from "./format/evidence.ts";
export type { Run } from "./format/manifest.ts";
export type { Attempt, CheckResult, Proof, Verdict } from "./format/proof.ts";
export type { Scenario, Suite } from "./format/scenario.ts";
