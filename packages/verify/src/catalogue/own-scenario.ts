import type { ScenarioWithChecks } from "../checks/check.ts";
import { journalCheck } from "../checks/own/journal-check.ts";
import { expectationChecks } from "../checks/policy/checks.ts";
import { refuse } from "../files/read.ts";
import type { OwnScenario } from "../format/own-scenario.ts";
import type { ProvedPolicy } from "../format/proof.ts";
import { digestOfJson } from "../format/scenario.ts";
import type { Catalogue } from "./catalogue.ts";

const NOT_OURS =
  "These are the user's own checks. laneproof works their results out, and has not reviewed them.";

/** Joins a user's scenario to its checks, all of which are required. Its digest covers them. */
export function ownScenario(
  written: OwnScenario,
  { scenarios }: Catalogue,
  policy?: ProvedPolicy,
): ScenarioWithChecks {
  const { $schema: _hint, ...own } = written;
  const { id, guarantee, nonClaims = [] } = own;
  if (scenarios.has(id)) refuse(`"${id}" is the id of a built-in scenario. Give your own another "id".`);
  const checks =
    "checks" in own
      ? own.checks.map(journalCheck)
      : expectationChecks(own, policy ?? refuse(`The scenario ${id} is about a policy. Add --policy FILE.`));
  const requiredChecks = checks.map((check) => check.id);
  const twice = requiredChecks.find((check, at) => requiredChecks.indexOf(check) < at);
  if (twice !== undefined) refuse(`The scenario ${id} has two checks with the "id" ${twice}. Rename one.`);
  return {
    scenario: {
      format: "laneproof/scenario/v1",
      id,
      guarantee,
      parameters: { own: digestOfJson(own) },
      requiredChecks,
      nonClaims: [NOT_OURS, ...nonClaims],
    },
    checks,
    given: { own, ...(policy && { policy }) },
  };
}
