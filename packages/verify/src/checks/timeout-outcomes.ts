import {
  broken,
  type Check,
  type Evidence,
  holds,
  type JournalEntry,
  notExercised,
  observed,
} from "./check.ts";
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
    const reported = `A request that ${what} was reported as ${valueText(step)}`;
    if (step.value === state) return holds(`${reported}.`, step, fact);
    return broken(`${reported}, and not as "${state}".`, step, fact);
  });
}

const lateAnswer = stepCheck("late-answer", "system-under-test", (step, evidence) => {
  const applied = appliedAt(evidence, "/applied");
  if (!applied || observed(evidence, "applied")?.value !== "unknown")
    return notExercised("No applied request was unknown when the site let its answer go.", step);
  const ending = evidence.receiver.find(
    ({ kind, path }) => path === "/applied" && (kind === "answered" || kind === "abandoned"),
  );
  if (!ending) return notExercised("The journal does not show the late answer.", step);
  if (ending.kind === "abandoned") {
    const sentence = `The host hung up on an applied request before its late answer, and reported it as ${valueText(step)}.`;
    return broken(sentence, step, ending, applied);
  }
  const finding = step.value === "answered" ? holds : broken;
  return finding(
    `Once its late answer had come, an unknown request was reported as ${valueText(step)}.`,
    step,
    ending,
  );
});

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
  lateAnswer,
  outcome("server-error", "was applied and answered with 504", "unknown", (evidence) =>
    appliedAt(evidence, "/server-error"),
  ),
];
