import { LaneproofError, parsePolicy, warningsOf } from "@laneproof/core";
import type { PolicyScenario } from "../../format/own-scenario.ts";
import type { ProvedPolicy } from "../../format/proof.ts";
import { deriveCases } from "./cases.ts";
import { POLICY_SCENARIO } from "./checks.ts";
import { unmetExpectations } from "./expectations.ts";
import { type Mistake, shadowedRules, shadowingWarnings, unknownNames } from "./mistakes.ts";

/** The checks that a proof of this policy would have broken, by the id of their scenario, as far as the files tell. */
export function mistakesIn(policy: ProvedPolicy, own: readonly PolicyScenario[]): Map<string, Mistake[]> {
  const ofExpectations = (scenario: PolicyScenario): Mistake[] => [
    ...unknownNames(scenario, policy.written),
    ...[...unmetExpectations(scenario, policy)].map(([check, finding]) => {
      return {
        check,
        place: `expectations[${scenario.expectations.findIndex(({ id }) => id === check)}]`,
        finding,
      };
    }),
  ];
  return new Map([
    [POLICY_SCENARIO, shadowedRules(policy.written)],
    ...own.map((scenario) => [scenario.id, ofExpectations(scenario)] as const),
  ]);
}

/** What a policy says to no effect, without being wrong. Its rules are tried with examples unless it is too large for that. */
export function policyWarnings(policy: ProvedPolicy): string[] {
  const general = [
    ...warningsOf(parsePolicy(policy.written), policy.at),
    ...shadowingWarnings(policy.written),
  ];
  try {
    const dead = deriveCases(policy).rules.filter(({ idle }) =>
      /^(is shadowed|can never apply)/.test(idle ?? ""),
    );
    return [...general, ...dead.flatMap(({ name, idle, isMistake }) => (isMistake ? [] : `${name} ${idle}`))];
  } catch (error) {
    if (error instanceof LaneproofError) return general;
    throw error;
  }
}
