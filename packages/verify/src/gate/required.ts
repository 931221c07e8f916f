import { nearestWord } from "@laneproof/core";
import { type Catalogue, DEFAULT_SUITE, planRun } from "../catalogue/catalogue.ts";
import { missingCapabilities } from "../catalogue/offered.ts";
import { AGENT_TASKS } from "../checks/agent-tasks.ts";
import { POLICY_SCENARIO } from "../checks/policy/checks.ts";
import { refuse } from "../files/read.ts";
import type { SubjectRule, WhichSubject } from "../format/gate-rules.ts";
import type { Subject } from "../format/subject.ts";

export const DRIVER_SUITE = "conformance@1";

/** Which proof of a scenario counts. One that is neither built in nor pinned is refused, except among own tests. */
interface RequiredScenario {
  /** Whether only laneproof's own scenario of that id counts, and no user's. */
  readonly builtIn: boolean;
  readonly pin: string | undefined;
}

export type RequiredScenarios = ReadonlyMap<string, RequiredScenario>;

export interface RequiredSubject extends WhichSubject {
  readonly scenarios: RequiredScenarios;
  readonly exercised: readonly string[];
}

const DEFAULT_SUITES: Partial<Record<Subject["kind"], string[]>> = {
  laneproof: [DEFAULT_SUITE],
  tool: [DRIVER_SUITE],
  driver: [DRIVER_SUITE],
};

/** The scenario that proves a file of each kind. Its checks are derived from that file. */
const FILE_SCENARIOS: Partial<Record<Subject["kind"], string>> = {
  mcp: "mcp-enforced",
  declaration: "declaration-enforced",
  policy: POLICY_SCENARIO,
};

/** An entry of `subjects`, with the defaults of its kind. */
export function requiredSubject(rule: SubjectRule, catalogue: Catalogue): RequiredSubject {
  const { kind, name, suites = DEFAULT_SUITES[kind], exercised = [] } = rule;
  const named = rule.scenarios ?? (kind === "agent" ? Object.keys(AGENT_TASKS) : []);
  const scenarios = requiredScenarios({ ...rule, suites, scenarios: named }, catalogue, FILE_SCENARIOS[kind]);
  // Every proof in a run of tests must pass, so that kind asks for something even with no pin.
  if (scenarios.size === 0 && kind !== "tests") {
    const fix = rule.capabilities
      ? 'Add "sessions" to its "capabilities"'
      : 'Add one to its "suites" or "scenarios"';
    refuse(`The rules require no scenario of the subject "${kind}". ${fix}.`);
  }
  requireKnownChecks(exercised, catalogue);
  return { kind, ...(name !== undefined && { name }), scenarios, exercised };
}

export function requiredScenarios(
  { suites = [], scenarios = [], pins = {}, capabilities }: Omit<SubjectRule, "kind">,
  catalogue: Catalogue,
  always?: string,
): RequiredScenarios {
  const ids = suites
    .flatMap((suite) => planRun(catalogue, [], suite).scenarios.map(({ scenario }) => scenario))
    .filter(
      (one) => !capabilities || (one.capabilities && missingCapabilities(one, capabilities).length === 0),
    )
    .map(({ id }) => id);
  if (always !== undefined) ids.push(always);
  const pinned = new Map(Object.entries(pins));
  return new Map(
    [...ids, ...scenarios, ...pinned.keys()].map((id) => {
      const builtIn = ids.includes(id) || (catalogue.scenarios.has(id) && !pinned.has(id));
      return [id, { builtIn, pin: pinned.get(id) }];
    }),
  );
}

/** The checks of a user's own scenario, and those that are derived from a file, are known only from a run. */
export function requireKnownChecks(exercised: readonly string[], { scenarios }: Catalogue): void {
  for (const name of exercised) {
    const [id = ""] = name.split("/");
    const known = scenarios.get(id)?.checks.map((check) => `${id}/${check.id}`);
    if (known && !known.includes(name) && !Object.values(FILE_SCENARIOS).includes(id))
      refuse(`"exercised" in the rules has "${name}", which is no check. ${chooseFrom(name, known)}`);
  }
}

/** What to write in place of an unknown `SCENARIO/CHECK`, as a sentence. */
export function chooseFrom(name: string, known: readonly string[]): string {
  const nearest = nearestWord(name, known);
  return nearest === undefined ? `Choose from ${known.join(", ")}.` : `Did you mean "${nearest}"?`;
}
