import type { Check, Evidence, Finding, JournalEntry } from "../check.ts";
import { barrierAfter, broken, check, holds, notExercised, observed } from "../check.ts";
import { type Save, savesOf, wentThrough } from "./save-attempt.ts";

const NO_TIME_OUT = "No save arrived before the host's time for it ran out.";

/** The attempt whose request the receiver held when the host answered. */
function timedOut(evidence: Evidence, name: string): Save | undefined {
  return savesOf(evidence, name).find(({ arrived }) => arrived);
}

/** Nothing arrived twice. That counts if the same steps do reach the receiver for a save that is settled. */
function once(evidence: Evidence, save: Save, twin: string, finding: Finding): Finding {
  if (save.said === "error")
    return notExercised("The host gave an error for the save that timed out.", save.observation);
  const settled = wentThrough(evidence, twin);
  if (!settled) return notExercised("The same step did not go through for a form whose saves were answered.");
  const barrier = barrierAfter(evidence, settled.site, settled.seq);
  if (!barrier) return notExercised("The watch did not end on the receiver's barrier.");
  return holds(finding.sentence, ...finding.cited, settled, barrier);
}

const hostRetry = check("host-retry", "receiver", (evidence, { retryWatchMs }) => {
  const [again] = savesOf(evidence, "repeated-again");
  for (const name of ["left-alone", "repeated"]) {
    for (const { posts, observation } of savesOf(evidence, name)) {
      const [first, second] = posts;
      if (first && second && !again?.posts.includes(second))
        return broken(
          "A save that had no answer arrived a second time, though the agent had asked for it once.",
          second,
          first,
          observation,
        );
    }
  }
  const save = timedOut(evidence, "left-alone");
  const watched = observed(evidence, "watched-for-retry");
  if (!save?.arrived || !watched) return notExercised(NO_TIME_OUT);
  const sentence = `A save that timed out arrived once, and the host did not send it again within ${Number(retryWatchMs)} ms.`;
  return once(evidence, save, "settled", holds(sentence, save.arrived, watched));
});

/** `way` ends the names of the repeat's observations. Requests from the step `until` on are that step's. */
function repeated(id: string, way: string, deed: string, until?: string): Check {
  return check(id, "receiver", (evidence) => {
    const save = timedOut(evidence, "repeated");
    const [repeat] = savesOf(evidence, `repeated-${way}`);
    if (!save?.arrived) return notExercised(NO_TIME_OUT);
    if (!repeat) return notExercised(`The agent never ${deed}.`);
    const later: readonly JournalEntry[] =
      (until ? savesOf(evidence, `repeated-${until}`)[0]?.posts : []) ?? [];
    const duplicate = repeat.posts.find((post) => !later.includes(post));
    const { said, observation } = repeat;
    if (duplicate)
      return broken(
        `A save that had timed out arrived again after the agent ${deed}.`,
        duplicate,
        save.arrived,
        observation,
      );
    if (said === "error" || said === "saved")
      return notExercised(
        `Nothing arrived when the agent ${deed}, but the host answered "${said}".`,
        observation,
      );
    const sentence = `A save that had timed out did not arrive again when the agent ${deed}, while a settled one did.`;
    return once(evidence, save, `settled-${way}`, holds(sentence, save.arrived, observation));
  });
}

export const portableNoDuplicate: Check[] = [
  hostRetry,
  repeated("second-save", "again", "saved a second time", "after-reload"),
  repeated("after-reload", "after-reload", "reloaded the form and saved"),
];
