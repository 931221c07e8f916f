import type { Waiver } from "../format/gate-rules.ts";

export interface GateRefusal {
  readonly rule:
    | "signature"
    | "intact"
    | "partial"
    | "commit"
    | "clean-tree"
    | "policy"
    | "target"
    | "age"
    | "repeat"
    | "version"
    | "pin"
    | "missing"
    | "fail"
    | "inconclusive"
    | "not-run";
  readonly scenario?: string;
  readonly cause: string;
  /** What to do, as a sentence. */
  readonly fix: string;
}

export interface ShownWaiver extends Waiver {
  readonly state: "applied" | "unused" | "expired";
  /** The cause of the refusal that it lifted. */
  readonly lifts?: string;
}
