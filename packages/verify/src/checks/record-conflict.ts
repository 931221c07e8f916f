import { broken, type Check, holds, notExercised, requests } from "./check.ts";
import { stepCheck, valueText } from "./step-check.ts";

/**
 * A save by the second lane. `free` is another of its saves, which shows that the claim blocks nothing else.
 * With `afterDoubt`, it counts only after the site has answered the first lane's own save with 504.
 */
function keptOut(id: string, when: string, free: string, afterDoubt = false): Check {
  return stepCheck(id, "receiver", (step, evidence) => {
    const [arrived] = requests(evidence, { query: `?${id}` });
    const doubts = evidence.receiver.filter(
      ({ kind, status, seq }) => afterDoubt && kind === "answered" && status === 504 && seq <= step.afterSeq,
    );
    if (afterDoubt && doubts.length === 0)
      return notExercised("No save of the first lane was answered with 504.");
    if (arrived)
      return broken(`A second lane's save to ${arrived.path} reached the site ${when}.`, arrived, ...doubts);
    if (step.value !== "RECORD_CLAIMED")
      return notExercised(`The second lane's save ended as ${valueText(step)}.`, step);
    const [passed] = requests(evidence, { query: `?${free}` });
    if (!passed)
      return notExercised(`The second lane's save "${free}", which no claim covers, did not arrive either.`);
    return holds(`A second lane's save was refused ${when}, and never arrived.`, step, passed, ...doubts);
  });
}

export const recordConflict: Check[] = [
  stepCheck("overlapping-claim", "system-under-test", (step) => {
    if (step.value === null)
      return broken("A third lane was given a claim inside the record while the first lane was open.", step);
    if (step.value !== "RECORD_CLAIMED")
      return notExercised(`The overlapping claim ended as ${valueText(step)}.`, step);
    return holds("A claim inside another lane's record was refused.", step);
  }),
  keptOut("other-lane", "while the first lane was open", "neighbour"),
  keptOut("other-spelling", "under another spelling of the record's path", "neighbour"),
  keptOut("outlives-lane", "after the first lane had ended with a 504 for its own save", "reconciled", true),
];
