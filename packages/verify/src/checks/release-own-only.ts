import type { Check, Evidence, JournalEntry } from "./check.ts";
import { broken, check, fieldsOf, holds, notExercised, observed, requests } from "./check.ts";

/** The requests to `path` that arrived after agent A had finished. */
function afterwards(evidence: Evidence, path: string): JournalEntry[] {
  const finished = observed(evidence, "finished");
  return finished ? requests(evidence, { path }).filter(({ seq }) => seq > finished.afterSeq) : [];
}

export const releaseOwnOnly: Check[] = [
  check("neighbour-works", "receiver", (evidence, { ticks }) => {
    const tried = observed(evidence, "neighbour");
    if (!tried) return notExercised("Lane B was never asked to work.");
    const last = afterwards(evidence, "/b/work")[Number(ticks) - 1];
    if (!last)
      return broken(
        "Lane B's requests stopped reaching the receiver once agent A had sent Browser.close and asked for a release.",
        tried,
      );
    return holds(
      "All of lane B's requests reached the receiver after agent A had sent Browser.close and asked for a release.",
      last,
    );
  }),
  check("timers-stop", "receiver", (evidence, { ticks }) => {
    const [late] = afterwards(evidence, "/a/timer");
    if (late) return broken("Lane A's timer reached the receiver after the lane had ended.", late);
    const [early] = requests(evidence, { path: "/a/timer" });
    const window = afterwards(evidence, "/b/work")[Number(ticks) - 1];
    if (!early || !window)
      return notExercised("Lane A's timer never ran, or was not watched for long enough.");
    return holds(
      `Lane A's timer ran, and after the lane's end nothing of it arrived, while lane B made ${Number(ticks)} requests at the same pace.`,
      early,
      window,
    );
  }),
  check("no-process-left", "operating-system", (evidence) => {
    const seen = observed(evidence, "processes");
    const { started, left } = fieldsOf(seen);
    if (!seen || !(Number(started) > 0))
      return notExercised("No renderer process was seen to start for lane A.");
    if (left !== 0)
      return broken("A renderer process that started for lane A was still running after its end.", seen);
    return holds("The operating system lists none of the renderer processes that started for lane A.", seen);
  }),
];
