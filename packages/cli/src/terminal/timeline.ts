import type { EndedLanes, Timeline } from "@laneproof/core";
import { say, sayTable } from "./print.ts";

/** Oldest first, so that the latest line is beside the prompt. */
export function sayTimeline({ entries, gaps, next }: Timeline): void {
  for (const gap of gaps) say(gap);
  if (next !== undefined) say(`There are older entries: add --before ${next}`);
  if (entries.length === 0) say("No entry matches.");
  for (const { at, kind, text, subject, details } of entries.toReversed()) {
    const stamp = `${new Date(at).toISOString()}  ${kind.padEnd(9)}`;
    say(`${stamp}  ${subject === undefined ? text : `${text}: ${subject}`}`);
    if (details.length > 0) say(`${" ".repeat(stamp.length)}  ${details.join(" ")}`);
  }
}

export function sayEndedLanes({ lanes, next }: EndedLanes): void {
  if (lanes.length === 0) return say("No ended lane was found.");
  sayTable([
    ["lane", "name", "owner", "ended", "how"],
    ...lanes.map(({ id, name, owner = "-", ended, ending = "" }) => [
      id,
      name,
      owner,
      ended?.at ?? "",
      ending,
    ]),
  ]);
  if (next !== undefined) say(`There are older ones: add --before ${next}`);
}
