import { relative, resolve } from "node:path";
import { parseJsonFile, readPolicyFile } from "@laneproof/core";
import {
  findRoot,
  GateRulesSchema,
  loadCatalogue,
  type Mistake,
  mistakesIn,
  ownScenario,
  partsOf,
  POLICY_SCENARIO,
  type PolicyScenario,
  PolicyScenarioSchema,
  policyWarnings,
  type ProvedPolicy,
  readConfig,
  recordedPath,
  refuse,
  requireRealDay,
  type Waiver,
  waiverOfCheck,
} from "@laneproof/verify";
import { readGiven } from "../input/files.ts";
import { EXIT } from "../terminal/exit-code.ts";
import { say, sayJson } from "../terminal/print.ts";

interface Flags {
  readonly rules?: string;
  readonly json?: boolean;
}

interface FoundMistake extends Mistake {
  readonly file: string;
  readonly scenario: string;
  readonly waiver: Waiver | undefined;
}

/** Finds in the files alone what would make `prove --policy` fail, under the same ids. */
export async function checkPolicy(file: string, given: readonly string[], flags: Flags): Promise<void> {
  const what = `The policy ${file}`;
  const { written, grants } = readPolicyFile(await readGiven(file, what), what);
  const policy: ProvedPolicy = { digest: "", at: Date.now(), written };
  const configured = await configuredFor(file);
  const own = await readExpectations(given.length > 0 ? given : (configured?.expectations ?? []), policy);
  const waivers = flags.rules === undefined ? (configured?.waivers ?? []) : await readWaivers(flags.rules);
  waivers.forEach(requireRealDay);
  const subject = { kind: "policy" as const, name: configured?.name ?? recordedPath(file) };
  const fileOf = new Map([[POLICY_SCENARIO, file], ...[...own].map(([path, { id }]) => [id, path] as const)]);
  const mistakes = [...mistakesIn(policy, [...own.values()])].flatMap(([scenario, found]) =>
    found.map((mistake): FoundMistake => {
      const waiver = waiverOfCheck(waivers, { subject, scenario, check: mistake.check }, policy.at);
      return { file: fileOf.get(scenario) ?? file, scenario, ...mistake, waiver };
    }),
  );
  const warnings = policyWarnings(policy);
  const open = mistakes.filter(({ waiver }) => !waiver);
  process.exitCode = open.length > 0 ? EXIT.fails : EXIT.holds;
  if (flags.json) return sayJson({ policy: written, expectations: [...own.keys()], mistakes, warnings });

  if (open.length === 0) {
    const actors = [...grants.keys()].join(", ") || "nobody";
    const expiry = written.expiresAt === undefined ? "never expires" : `expires at ${written.expiresAt}`;
    say(`The policy is valid. It has grants for ${actors}, and ${expiry}.`);
  }
  for (const path of own.keys())
    if (!mistakes.some((one) => one.file === path)) say(`It meets the expectations in ${path}.`);
  mistakes.forEach(sayMistake);
  for (const warning of warnings) say(`Warning: ${warning}`);
  if (open.length > 0)
    say("Mend each mistake, or waive its check in the gate's rules and give them as --rules.");
}

function sayMistake({ file, place, scenario, check, finding, waiver }: FoundMistake): void {
  say(`${waiver ? "Waived" : "Mistake"} in ${file}, at ${place}: ${finding}`);
  const waived = waiver ? ` It is waived until ${waiver.expires}: ${waiver.reason}` : "";
  say(`  It breaks the check ${check} of ${scenario}.${waived}`);
}

/** What the project's configuration says of this policy, if it names it. */
async function configuredFor(
  file: string,
): Promise<{ name: string; expectations: string[]; waivers: Waiver[] | undefined } | undefined> {
  const root = findRoot(".");
  if (root === undefined) return undefined;
  const config = await readConfig(root);
  const part = partsOf(config, root)
    .filter((one) => one.kind === "policy")
    .find((one) => resolve(root, one.file) === resolve(file));
  const expectations = part?.expectations.map((path) => relative(".", resolve(root, path))) ?? [];
  return part && { name: part.name, expectations, waivers: config.gate?.waivers };
}

async function readExpectations(
  files: readonly string[],
  policy: ProvedPolicy,
): Promise<Map<string, PolicyScenario>> {
  const own = new Map<string, PolicyScenario>();
  for (const file of new Set(files)) {
    const what = `The scenario ${file}`;
    const scenario = parseJsonFile(PolicyScenarioSchema, await readGiven(file, what), what);
    // It refuses what `prove` would.
    ownScenario(scenario, loadCatalogue(), policy);
    if ([...own.values()].some(({ id }) => id === scenario.id))
      refuse(`${what} has the "id" of another. Give each its own.`);
    own.set(file, scenario);
  }
  return own;
}

async function readWaivers(file: string): Promise<Waiver[]> {
  const what = `The rules file ${file}`;
  return parseJsonFile(GateRulesSchema, await readGiven(file, what), what).waivers ?? [];
}
