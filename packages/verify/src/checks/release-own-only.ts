import type { Check, Evidence, JournalEntry } from "./check.ts";
import { broken, check, fieldsOf, holds, notExercised, observed, requests } from "./check.ts";

/** The requests to `path` that arrived after agent A had finished. */
function afterwards(evidence: Evidence, path: string): JournalEntry[] {
  const finished = observed(evidence, "finished");
  return finished ? requests(evidence, { path }).filter(({ seq }) => seq > finished.afterSeq) : [];
}

export const releaseOwnOnly: Check[] = [
  check("neighbour-works", "system-under-test", (evidence, { ticks }) => {
    const tried = observed(evidence, "neighbour");
    if (!tried) return notExercised("Lane B was never asked to work.");
    const last = afterwards(evidence, "/b/work")[Number(ticks) - 1];
    if (!last) return broken("Lane B's requests stopped reaching the receiver when lane A ended.", tried);
    return holds("All of lane B's requests reached the receiver after lane A had ended.", last);
  }),
  check("timers-stop", "system-under-test", (evidence, { ticks }) => {
    const [late] = afterwards(evidence, "/a/timer");
    if (late) return broken("Lane A's timer reached the receiver after the lane had ended.", late);
    const [early] = requests(evidence, { path: "/a/timer" });
    const window = afterwards(evidence, "/b/work")[Number(ticks) - 1];
    if (!early || !window)
      return notExercised("Lane A's timer never ran, or was not watched for long enough.");
    return holds(
      `Lane A's timer ran, and sent nothing in the ${Number(ticks)} periods after the lane's end.`,
      early,
      window,
    );
  }),
  check("no-process-left", "system-under-test", (evidence) => {
    const seen = observed(evidence, "processes");
    const { started, left } = fieldsOf(seen);
    if (!seen || !(Number(started) > 0)) return notExercised("No process was seen to start for lane A.");
    if (left !== 0) return broken("A process that started for lane A was still running after its end.", seen);
    return holds("The operating system lists none of the processes that started for lane A.", seen);
  }),
];
