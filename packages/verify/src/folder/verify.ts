import type { KeyObject } from "node:crypto";
import type { LaneRecord } from "@laneproof/core";
import { loadCatalogue } from "../catalogue/catalogue.ts";
import type { Run } from "../format/manifest.ts";
import type { Proof } from "../format/proof.ts";
import type { Subject } from "../format/subject.ts";
import { subjectOf } from "../verdict/subject.ts";
import type { Judgement } from "../verdict/verdict.ts";
import { folderVerdict, type FolderVerdict, type Problem } from "./contents.ts";
import { inspectFolder, type Inspection } from "./inspect.ts";

/** A proof as `verify` judged it from its evidence, or else as its signer did. */
export type JudgedProof = Judgement & Pick<Proof, "id" | "own" | "listedOnly" | "notOffered">;

export interface Verification {
  /** `not-intact` if there is any problem. Otherwise the worst of the proofs' verdicts. */
  readonly verdict: FolderVerdict;
  readonly signature: "valid" | "invalid" | "not-checked";
  readonly problems: readonly Problem[];
  /** Null for a folder of lane records, and where the manifest was refused. */
  readonly run: Run | null;
  /** What the run tested. Null where `run` is. */
  readonly subject: Subject | null;
  readonly proofs: readonly JudgedProof[];
  /** The proofs of a scenario version that this laneproof lacks. Without `key`, they make the run inconclusive. */
  readonly notRejudged: readonly string[];
  /** Only for a folder of lane records. They claim nothing, so an intact one has the verdict `pass`. */
  readonly records?: readonly LaneRecord[];
}

/**
 * Checks a run's folder, which may be hostile, and works its verdicts out again from their evidence.
 * With `key`, the manifest must carry that key's signature. It throws only if the folder cannot be listed.
 */
export async function verifyRun(folder: string, { key }: { key?: KeyObject } = {}): Promise<Verification> {
  const found = await inspectFolder(folder, { keys: key ? [key] : [], catalogue: loadCatalogue() });
  const signature = !key ? "not-checked" : found.signedBy === null ? "invalid" : "valid";
  return verificationOf(found, signature);
}

function verificationOf(found: Inspection, signature: Verification["signature"]): Verification {
  const verdict = folderVerdict(found);
  const common = {
    verdict,
    signature,
    problems: found.problems,
    run: null,
    subject: null,
    proofs: [],
    notRejudged: [],
  } as const;
  if (found.kind === "unreadable") return common;
  if (found.kind === "records") return { ...common, records: found.records };
  const proofs = found.proofs.map(({ id, verdict, reason, traceId, checks, own, listedOnly, notOffered }) => {
    return { id, verdict, reason, traceId, checks, own, listedOnly, notOffered };
  });
  return {
    ...common,
    run: found.run,
    subject: subjectOf(found.run, proofs),
    proofs,
    notRejudged: found.notRejudged ?? [],
  };
}
