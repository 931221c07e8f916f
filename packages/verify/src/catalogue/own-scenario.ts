import type { ScenarioWithChecks } from "../checks/check.ts";
import { journalCheck } from "../checks/own/journal-check.ts";
import { mistakeIn } from "../checks/own/mistakes.ts";
import { expectationChecks } from "../checks/policy/checks.ts";
import { refuse } from "../files/read.ts";
import type { OwnScenario } from "../format/own-scenario.ts";
import type { ProvedPolicy } from "../format/proof.ts";
import { digestOfJson } from "../format/scenario.ts";
import type { Catalogue } from "./catalogue.ts";

const NOT_OURS =
  "These are the user's own checks. laneproof works their results out, and has not reviewed them.";

/** A user's scenario that is about to be proved. It is refused if it could never pass, or takes a built-in id. */
export function ownScenario(
  written: OwnScenario,
  { scenarios }: Catalogue,
  policy?: ProvedPolicy,
): ScenarioWithChecks {
  const { id } = written;
  if (scenarios.has(id)) refuse(`"${id}" is the id of a built-in scenario. Give your own another "id".`);
  for (const check of "checks" in written ? written.checks : []) {
    const mistake = mistakeIn(check);
    if (mistake !== undefined) refuse(`The check ${check.id} of ${id} ${mistake}.`);
  }
  return storedOwnScenario(written, policy && { ...policy, checked: true });
}

/**
 * Joins a user's scenario to its checks, all of which are required. Its digest covers them. It asks nothing that
 * a later laneproof could answer otherwise, such as whether the id is free, so a stored proof keeps its verdict.
 */
export function storedOwnScenario(written: OwnScenario, policy?: ProvedPolicy): ScenarioWithChecks {
  const { $schema: _hint, ...own } = written;
  const { id, guarantee, nonClaims = [] } = own;
  const checks =
    "checks" in own
      ? own.checks.map(journalCheck)
      : expectationChecks(own, policy ?? refuse(`The scenario ${id} is about a policy. Add --policy FILE.`));
  const ids = checks.map((check) => check.id);
  const twice = ids.find((check, at) => ids.indexOf(check) < at);
  if (twice !== undefined) refuse(`The scenario ${id} has two checks with the "id" ${twice}. Rename one.`);
  return {
    scenario: {
      format: "laneproof/scenario/v1",
      id,
      guarantee,
      parameters: { own: digestOfJson(own) },
      requiredChecks: ("checks" in own ? own.checks : own.expectations).map((one) => one.id),
      nonClaims: [NOT_OURS, ...nonClaims],
    },
    checks,
    given: { own, ...(policy && { policy }) },
  };
}
