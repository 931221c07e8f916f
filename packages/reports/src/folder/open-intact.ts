import type { KeyObject } from "node:crypto";
import { LaneproofError } from "@laneproof/core";
import {
  inspectEvidence,
  isSignedBy,
  loadCatalogue,
  MANIFEST_FILE,
  namedKey,
  type OpenedFolder,
  type Problem,
  restsOnNobody,
} from "@laneproof/verify";

/**
 * For commands that sign what they read: the evidence must be intact, so that no edit gets a new signature.
 * Reports are not read, since those commands render their own.
 */
export async function openIntact(folder: string, keys: readonly KeyObject[]): Promise<OpenedFolder> {
  const opened = await inspectEvidence(folder, { keys, catalogue: loadCatalogue() });
  if (opened.kind === "unreadable" || opened.problems.length > 0) throw notIntact(folder, opened.problems);
  if (opened.kind === "run" && restsOnNobody(opened)) {
    const message =
      `${folder} has proofs of scenario versions that this laneproof cannot judge, so nothing was written. ` +
      "Use the version of laneproof that proved it, or give --signed-by with a key that you trust and that signed it.";
    throw new LaneproofError("REFUSED", message);
  }
  const named = namedKey(opened.statement.predicate.signer);
  const unchecked = opened.signedBy === null && opened.envelope.signatures.length > 0;
  if (!unchecked || (named && isSignedBy(opened.envelope, named))) return opened;
  throw notIntact(folder, [{ file: MANIFEST_FILE, cause: "It was changed after it was signed." }]);
}

function notIntact(folder: string, problems: readonly Problem[]): LaneproofError {
  const lines = problems
    .map(({ file, cause }) => `\n  ${`${file}: ${cause}`.replaceAll("\n", " ")}`)
    .join("");
  const message = `${folder} is not intact, so nothing was written. Restore its files, or prove again.${lines}`;
  return new LaneproofError("REFUSED", message);
}
