import type { LaneRecord } from "@laneproof/core";
import type { Run, Signer } from "../format/manifest.ts";
import type { Proof } from "../format/proof.ts";
import { runVerdict } from "../verdict/verdict.ts";

export interface Problem {
  readonly file: string;
  readonly cause: string;
}

export interface RunContents {
  readonly kind: "run";
  readonly run: Run;
  readonly proofs: readonly Proof[];
  /** The proofs whose scenario version this laneproof does not have. All that they say is the signer's word. */
  readonly notRejudged?: readonly string[];
}

export interface RecordsContents {
  readonly kind: "records";
  readonly signer: Signer;
  readonly records: readonly LaneRecord[];
}

/** What a signed folder holds. */
export type Contents = RunContents | RecordsContents;

/** Whether a folder is intact, and who signed it. */
export interface Integrity {
  readonly problems: readonly Problem[];
  /** The id of the reader's key whose signature the manifest has, or null if none was checked. */
  readonly signedBy: string | null;
}

export type FolderVerdict = "pass" | "fail" | "inconclusive" | "not-intact";

/** Lane records claim nothing, so for them there is only intact or not. */
export function folderVerdict(folder: (Contents | { kind: "unreadable" }) & Integrity): FolderVerdict {
  if (folder.kind === "unreadable" || folder.problems.length > 0) return "not-intact";
  if (folder.kind === "records") return "pass";
  const verdict = runVerdict(folder.proofs);
  return verdict === "pass" && restsOnNobody(folder) ? "inconclusive" : verdict;
}

/** Whether it has a verdict that was not worked out again, and for which no trusted key vouches either. */
export function restsOnNobody({ notRejudged = [], signedBy }: RunContents & Integrity): boolean {
  return notRejudged.length > 0 && signedBy === null;
}
