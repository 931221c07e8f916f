import type { Evidence, JournalEntry, Observation } from "../format/evidence.ts";
import type { CheckResult, Proof, Witness } from "../format/proof.ts";
import type { Parameters, Scenario } from "../format/scenario.ts";

export type { Evidence, JournalEntry, Observation, Parameters, Witness };

/** An item of the evidence that a check was given, and no copy: it is found by identity and becomes a JSON Pointer. */
export type EvidenceItem = Evidence["receiver" | "history" | "observations" | "spans"][number];

export interface Finding {
  readonly result: Exclude<CheckResult["result"], "observed">;
  /** A whole sentence that can be read alone, about what this evidence shows. */
  readonly sentence: string;
  /** The evidence for that sentence. */
  readonly cited: readonly EvidenceItem[];
}

/**
 * A pure function over one run's evidence. It judges the probe and each control alike, and cannot tell them
 * apart. It may say `holds` only if the evidence shows that the probe ran and the receiver was listening.
 */
export interface Check {
  readonly id: string;
  /** Who would show a violation. It is `system-under-test` if a system that lied could hide any. */
  readonly witness: Witness;
  judge(evidence: Evidence, parameters: Parameters): Finding;
}

/** A scenario with the checks that judge it. */
export interface ScenarioWithChecks {
  readonly scenario: Scenario;
  readonly checks: readonly Check[];
  /** What a user gave, from which the checks were made. The proof keeps it, so that they can be made again. */
  readonly given?: Pick<Proof, "own" | "policy" | "configuration">;
  /** For a configuration, how its servers are started, as JSON. It may hold secrets, so no proof keeps it. */
  readonly launches?: string;
  /** For an agent's task, the command that does it. */
  readonly agent?: string;
}

export function check(id: string, witness: Witness, judge: Check["judge"]): Check {
  return { id, witness, judge };
}

export function holds(sentence: string, ...cited: EvidenceItem[]): Finding {
  return { result: "holds", sentence, cited };
}

export function broken(sentence: string, item: EvidenceItem, ...more: EvidenceItem[]): Finding {
  return { result: "broken", sentence, cited: [item, ...more] };
}

export function notExercised(sentence: string, ...cited: EvidenceItem[]): Finding {
  return { result: "not-exercised", sentence, cited };
}

/** The requests in the journal that have every given field, in order. */
export function requests(
  evidence: Evidence,
  filter: Partial<Pick<JournalEntry, "site" | "method" | "path" | "query">>,
): JournalEntry[] {
  const fields = Object.keys(filter) as (keyof typeof filter)[];
  return evidence.receiver.filter(
    (entry) => entry.kind === "request" && fields.every((field) => entry[field] === filter[field]),
  );
}

/** The first observation of that name. */
export function observed(evidence: Evidence, name: string): Observation | undefined {
  return evidence.observations.find((observation) => observation.name === name);
}

export function allObserved(evidence: Evidence, name: string): Observation[] {
  return evidence.observations.filter((observation) => observation.name === name);
}

/** The entry that shows that a site was still listening after the journal's entry number `seq`. */
export function barrierAfter(evidence: Evidence, site: string, seq: number): JournalEntry | undefined {
  return evidence.receiver.find(
    (entry) => entry.kind === "barrier" && entry.site === site && entry.seq > seq,
  );
}

/** An observation's value as fields, any of which may be missing or of another type. */
export function fieldsOf(observation: Observation | undefined): Record<string, unknown> {
  return (observation?.value ?? {}) as Record<string, unknown>;
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function sameJson(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
