import type { Difference, DraftView } from "@laneproof/core";
import { say, sayTable } from "../terminal/print.ts";

export function sayDifference(difference: readonly Difference[]): void {
  sayTable(difference.map(({ change, place, fact }) => [change === "added" ? "  +" : "  -", place, fact]));
}

export function sayDraft(draft: DraftView): void {
  const { id, author, note, restores } = draft;
  say(
    `${id} by ${author}${restores === undefined ? "" : `, restoring version ${restores},`} is ${stateOf(draft)}.`,
  );
  if (note) say(`Note: ${note}`);
  sayDifference(draft.difference);
  for (const warning of draft.warnings) say(`Warning: ${warning}`);
  if (draft.stale) return;
  if (draft.state === "open")
    say(`Next, a different administrator runs: laneproof policy approve ${id} --credential FILE`);
  if (draft.state === "approved") say(`Next: laneproof policy publish ${id} --credential FILE`);
}

export function stateOf(draft: DraftView): string {
  if (draft.stale) return "out of date";
  if (draft.state === "published") return `published as version ${draft.version}`;
  return draft.state === "open" ? "open" : `${draft.state} by ${draft.reviewer}`;
}
