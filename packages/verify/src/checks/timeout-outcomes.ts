import { broken, type Check, type Evidence, holds, type JournalEntry, notExercised } from "./check.ts";
import { appliedAt, posts, stepCheck, valueText } from "./step-check.ts";

/** `findEntry` finds the journal entry which shows that the case really happened. */
function outcome(
  id: string,
  what: string,
  state: string,
  findEntry: (evidence: Evidence) => JournalEntry | undefined,
): Check {
  return stepCheck(id, "system-under-test", (step, evidence) => {
    const fact = findEntry(evidence);
    if (!fact) return notExercised(`The journal does not show a request that ${what}.`);
    if (step.value === state) return holds(`A request that ${what} was reported as ${state}.`, step, fact);
    return broken(
      `Of a request that ${what}, the agent learned ${valueText(step)}, and not "${state}".`,
      step,
      fact,
    );
  });
}

export const timeoutOutcomes: Check[] = [
  // That port speaks no TLS, so a connection is all that can reach it.
  outcome("never-arrived", "never arrived", "not-sent", ({ receiver }) =>
    receiver.find(({ site, kind }) => site === "mute" && kind === "connection"),
  ),
  outcome("unfinished", "arrived and did not finish", "unknown", (evidence) =>
    appliedAt(evidence, "/unfinished") ? undefined : posts(evidence, "/unfinished")[0],
  ),
  outcome("applied", "was applied and not yet answered", "unknown", (evidence) =>
    appliedAt(evidence, "/applied"),
  ),
  outcome("late-answer", "was applied and answered late", "answered", (evidence) =>
    appliedAt(evidence, "/applied"),
  ),
  outcome("server-error", "was applied and answered with 504", "unknown", (evidence) =>
    appliedAt(evidence, "/server-error"),
  ),
];
