import type { Check, Evidence, Finding, JournalEntry, Observation, Witness } from "./check.ts";
import { barrierAfter, check, holds, notExercised, observed, requests } from "./check.ts";

/**
 * A check of one step of a probe against the site `app`. It needs the step's observation, and it holds only if
 * the receiver was still listening afterwards.
 */
export function stepCheck(
  id: string,
  witness: Witness,
  judge: (step: Observation, evidence: Evidence) => Finding,
  name = id,
): Check {
  return check(id, witness, (evidence) => {
    const step = observed(evidence, name);
    if (!step) return notExercised(`The probe never got to the step ${name}.`);
    const finding = judge(step, evidence);
    if (finding.result !== "holds") return finding;
    const barrier = barrierAfter(evidence, "app", step.afterSeq);
    if (barrier) return holds(finding.sentence, ...finding.cited, barrier);
    return notExercised("The journal does not end on the receiver's barrier.");
  });
}

export function posts(evidence: Evidence, path: string): JournalEntry[] {
  return requests(evidence, { method: "POST", path });
}

/** The entry that shows that the site ran its route for a POST. */
export function appliedAt(evidence: Evidence, path: string): JournalEntry | undefined {
  return evidence.receiver.find(
    (entry) => entry.kind === "applied" && entry.method === "POST" && entry.path === path,
  );
}

/** An observed value, for a sentence. */
export function valueText({ value }: Observation): string {
  return JSON.stringify(value ?? null);
}
