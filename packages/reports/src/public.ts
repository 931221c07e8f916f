export {
  type Attempt,
  type CheckResult,
  type Evidence,
  type JudgedProof,
  type Problem,
  type Proof,
  type Run,
  type Scenario,
  type Suite,
  type Verdict,
  type Verification,
  verifyRun,
} from "@laneproof/verify";
