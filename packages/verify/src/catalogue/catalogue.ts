import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { nearestWord, parseJsonFile } from "@laneproof/core";
import { AGENT_TASKS } from "../checks/agent-tasks.ts";
import { applicationChecks, isApplicationScenario } from "../checks/apps/checks.ts";
import type { ScenarioWithChecks } from "../checks/check.ts";
import { CONFIGURATION_SCENARIOS } from "../checks/configuration/checks.ts";
import { POLICY_SCENARIO } from "../checks/policy/checks.ts";
import { refuse } from "../files/read.ts";
import type { Run } from "../format/manifest.ts";
import { type Scenario, ScenarioSchema, type Suite, SuiteSchema } from "../format/scenario.ts";
import { CHECKS } from "./built-in-checks.ts";

export const DEFAULT_SUITE = "core@2";

export interface Catalogue {
  readonly scenarios: ReadonlyMap<string, ScenarioWithChecks>;
  /** By full name, such as `core@2`. */
  readonly suites: ReadonlyMap<string, Suite>;
}

export interface Plan {
  readonly suite: string | null;
  readonly scenarios: readonly ScenarioWithChecks[];
  /** Tasks for an agent, which the run lists and does not execute. */
  readonly listed?: readonly ScenarioWithChecks[];
  readonly policy?: Run["policy"];
  /** What the plan tests, if that is not its target. */
  readonly subject?: Run["subject"];
}

/** Reads the scenarios and suites that this package ships, and joins each scenario to its checks. */
export function loadCatalogue(folder: string = shippedFolder()): Catalogue {
  const scenarios = new Map<string, ScenarioWithChecks>();
  for (const file of jsonFiles(folder)) {
    const scenario = parseJsonFile(ScenarioSchema, readFileSync(join(folder, file)), `The scenario ${file}`);
    scenarios.set(scenario.id, joinChecks(scenario, file));
  }
  const suites = new Map<string, Suite>();
  for (const file of jsonFiles(join(folder, "suites"))) {
    const suite = parseJsonFile(SuiteSchema, readFileSync(join(folder, "suites", file)), `The suite ${file}`);
    const missing = suite.scenarios.find((id) => !scenarios.has(id));
    if (missing)
      refuseUnknown(`The suite ${file} lists "${missing}", which is no scenario`, missing, scenarios);
    suites.set(`${suite.name}@${suite.version}`, suite);
  }
  return { scenarios, suites };
}

/** The suite's scenarios, then those named by id. With neither, the default suite. */
export function planRun(catalogue: Catalogue, ids: readonly string[], suiteName?: string): Plan {
  const wanted = suiteName ?? (ids.length === 0 ? DEFAULT_SUITE : undefined);
  const [suite, listed] = wanted === undefined ? [null, []] : findSuite(catalogue, wanted);
  const scenarios = [...new Set([...listed, ...ids])].map((id) => {
    const definition = catalogue.scenarios.get(id);
    return definition ?? refuseUnknown(`There is no scenario ${JSON.stringify(id)}`, id, catalogue.scenarios);
  });
  return { suite, scenarios };
}

function findSuite({ scenarios, suites }: Catalogue, name: string): [string, string[]] {
  const needsNoInput = (id: string): boolean =>
    ![POLICY_SCENARIO, ...CONFIGURATION_SCENARIOS, ...Object.keys(AGENT_TASKS)].includes(id);
  if (name === "all") return [name, [...scenarios.keys()].filter(needsNoInput)];
  const [found] = [...suites]
    .filter(([fullName, suite]) => fullName === name || suite.name === name)
    .toSorted(([, a], [, b]) => b.version - a.version);
  if (found) return [found[0], found[1].scenarios];
  const known = [...suites.keys(), "all"].join(", ");
  return refuse(`There is no suite ${JSON.stringify(name)}: give --suite one of ${known}.`);
}

function joinChecks(scenario: Scenario, file: string): ScenarioWithChecks {
  const { id, requiredChecks, observedOnly = [] } = scenario;
  if (file !== `${id}.json`) {
    refuse(`The scenario ${file} has the "id" ${id}: name the file ${id}.json.`);
  }
  const listed = Object.hasOwn(CHECKS, id) ? CHECKS[id] : undefined;
  const checks = isApplicationScenario(id) ? applicationChecks(scenario) : listed;
  if (!checks) {
    refuse(`laneproof has no checks for the "id" of the scenario ${file}: remove the file.`);
  }
  const known = new Map(checks.map((check) => [check.id, check]));
  for (const [field, ids] of Object.entries({ requiredChecks, observedOnly })) {
    const missing = ids.find((check) => !known.has(check));
    if (missing)
      refuseUnknown(`"${field}" in the scenario ${file} has the unknown "${missing}"`, missing, known);
  }
  return { scenario, checks };
}

function refuseUnknown(problem: string, word: string, known: ReadonlyMap<string, unknown>): never {
  const nearest = nearestWord(word, [...known.keys()]);
  const fix = nearest === undefined ? `choose from ${[...known.keys()].join(", ")}` : `write "${nearest}"`;
  return refuse(`${problem}: ${fix}.`);
}

function jsonFiles(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => name.endsWith(".json") && !name.startsWith("."))
    .toSorted();
}

/** This file is three folders below the root in the joined package, and four in its workspace. */
function shippedFolder(): string {
  const joined = fileURLToPath(new URL("../../../scenarios", import.meta.url));
  return existsSync(joined) ? joined : fileURLToPath(new URL("../../../../scenarios", import.meta.url));
}
