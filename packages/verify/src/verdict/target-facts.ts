import { type Static, Type } from "typebox";
import { Value } from "typebox/value";
import { observed } from "../checks/check.ts";
import type { Evidence } from "../format/evidence.ts";

/** The observation in which a probe notes the tool that it drove. */
export const TARGET_OBSERVATION = "target";

const TargetFactsSchema = Type.Object({
  version: Type.String(),
  /** Its flags and settings. */
  configuration: Type.Array(Type.String()),
  /** What it promises: scenarios, or single checks as `SCENARIO/CHECK`. */
  offers: Type.Array(Type.String()),
});

export type TargetFacts = Static<typeof TargetFactsSchema>;

export function targetFacts(evidence: Evidence): TargetFacts | undefined {
  const facts = observed(evidence, TARGET_OBSERVATION)?.value;
  return Value.Check(TargetFactsSchema, facts) ? facts : undefined;
}

/** This changes how a result is worded and never the result, so that no tool can pass by promising less. */
export function isOffered(evidence: Evidence, scenario: string, check: string): boolean {
  const offers = targetFacts(evidence)?.offers;
  return offers === undefined || offers.includes(scenario) || offers.includes(`${scenario}/${check}`);
}
