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
  if (draft.state === "rejected" && draft.reason) say(`Reason: ${draft.reason}`);
  sayDifference(draft.difference);
  for (const warning of draft.warnings) say(`Warning: ${warning}`);
  if (draft.stale) return;
  if (draft.state === "open")
    say(`Next, a different administrator runs: laneproof policy approve ${id} --credential FILE`);
  if (draft.state === "approved") say(`Next: laneproof policy publish ${id} --credential FILE`);
}

/** Tells the author how their drafts ended, until they say that they have seen it. */
export function sayUnseen(drafts: readonly DraftView[]): void {
  const unseen = drafts.filter((draft) => draft.unseen);
  if (unseen.length === 0) return;
  say();
  for (const draft of unseen) {
    const why = draft.status === "rejected" && draft.outcome?.reason;
    say(`Your ${draft.id} is ${stateOf(draft)}.${why ? ` Reason: ${why}` : ""}`);
  }
  say("To be told no more: laneproof policy seen DRAFT --credential FILE");
}

export function stateOf(draft: DraftView): string {
  const { by, version } = draft.outcome ?? {};
  const who = by === undefined ? "" : ` by ${by}`;
  if (draft.status === "overtaken") return `out of date, overtaken${who} with version ${version}`;
  if (draft.status === "published") return `published as version ${version}${who}`;
  return draft.state === "open" ? "open" : `${draft.status} by ${draft.reviewer}`;
}
