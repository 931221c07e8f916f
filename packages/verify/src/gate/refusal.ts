import type { CheckFault } from "../diff/check-faults.ts";
import type { TestedRun } from "../folder/tested-runs.ts";
import type { Waiver, WhichSubject } from "../format/gate-rules.ts";

export interface GateRefusal {
  readonly rule:
    | "signature"
    | "intact"
    | "partial"
    | "commit"
    | "clean-tree"
    | "policy"
    | "target"
    | "subject"
    | "files"
    | "exercised"
    | "baseline"
    | "lost"
    | "wider"
    | "age"
    | "repeat"
    | "version"
    | "pin"
    | "missing"
    | "fail"
    | "inconclusive"
    | "not-run";
  /** The run that it is about, if it is about one. */
  readonly folder?: string;
  readonly subject?: WhichSubject;
  readonly scenario?: string;
  /** The checks that are wrong, and that nothing excuses. */
  readonly checks?: readonly CheckFault[];
  readonly cause: string;
  /** What to do, as a sentence. */
  readonly fix: string;
}

export interface ShownWaiver extends Waiver {
  readonly state: "applied" | "unused" | "expired";
  /** The cause of the refusal that it lifted. */
  readonly lifts?: string;
}

/** The fields by which a refusal names its run. */
export function about({
  folder,
  subject: { kind, name },
}: TestedRun): Pick<GateRefusal, "folder" | "subject"> {
  return { folder, subject: { kind, name } };
}
