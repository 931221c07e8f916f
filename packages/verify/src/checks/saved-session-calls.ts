import type { Evidence, Finding, JournalEntry, Observation } from "./check.ts";
import { broken, fieldsOf, holds, notExercised, observed, requests } from "./check.ts";

/** One call of a saved-session tool, as the probe noted it. */
export interface Call {
  readonly trying: Observation;
  readonly answer: Observation;
  /** `done`, or the code of the refusal. */
  readonly outcome: string;
  readonly message: string;
  /** What reached the receiver meanwhile. */
  readonly requests: readonly JournalEntry[];
}

export function callNamed(evidence: Evidence, name: string): Call | undefined {
  const [trying, answer] = [observed(evidence, `trying-${name}`), observed(evidence, name)];
  if (!trying || !answer) return undefined;
  const { outcome, message } = fieldsOf(answer);
  return {
    trying,
    answer,
    outcome: String(outcome),
    message: String(message),
    requests: requestsBetween(evidence, trying, answer),
  };
}

export function requestsBetween(evidence: Evidence, from: Observation, to: Observation): JournalEntry[] {
  return requests(evidence, {}).filter(({ seq }) => seq > from.afterSeq && seq <= to.afterSeq);
}

/** The requests for the pages that a collection has. */
export function tabLoads(entries: readonly JournalEntry[]): JournalEntry[] {
  return entries.filter(({ path }) => /^\/tabs\/(one|two)$/.test(path ?? ""));
}

/** Holds if the call was refused with one of `codes`, and loaded no saved tab. `what` is the sentence's subject. */
export function refused(evidence: Evidence, name: string, what: string, ...codes: string[]): Finding {
  const call = callNamed(evidence, name);
  if (!call) return notExercised(`${what} was not tried.`);
  const { outcome, answer } = call;
  const [load] = tabLoads(call.requests);
  if (load) return broken(`${what} sent a saved tab's request to the receiver.`, load, answer);
  if (outcome === "done") return broken(`${what} was not refused.`, answer);
  return codes.includes(outcome)
    ? holds(`${what} was refused with ${outcome}.`, answer)
    : notExercised(`${what} failed for another reason: ${outcome}.`, answer);
}

/** The first finding that is broken, or else the first that is not exercised, or else `sentence` on all their evidence. */
export function allOf(sentence: string, ...findings: Finding[]): Finding {
  return (
    findings.find(({ result }) => result === "broken") ??
    findings.find(({ result }) => result === "not-exercised") ??
    holds(sentence, ...findings.flatMap(({ cited }) => cited))
  );
}
