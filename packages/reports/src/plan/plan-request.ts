import { MOST_POLICY_BYTES, parseJsonFile, readPolicyFile } from "@laneproof/core";
import {
  AGENT_TASKS,
  type Catalogue,
  CONFIGURATION_SCENARIOS,
  configurationScenario,
  DEFAULT_SUITE,
  MCP_SCENARIO,
  type ProvedConfiguration,
  deriveCases,
  ownScenario,
  type Plan,
  planRun,
  POLICY_SCENARIO,
  policyScenario,
  PolicyScenarioSchema,
  type ProvedPolicy,
  readInputFile,
  recordedPath,
  refuse,
  type ScenarioWithChecks,
  type Subject,
  subjectFiles,
} from "@laneproof/verify";
import { policyFacts } from "../folder/write-run.ts";
import { shownCommand } from "./shown-command.ts";

/** The file of `--mcp` or `--config`, once it is read. */
export interface Configuration {
  /** The id of the scenario that tries it. */
  readonly scenario: string;
  readonly proved: ProvedConfiguration;
  readonly launches: string;
  readonly subject: Subject;
  readonly warnings: readonly string[];
}

/** The arguments of `prove` that choose scenarios. */
interface PlanRequest {
  /** Built-in scenarios' ids, and the files of a user's own. */
  readonly names: readonly string[];
  readonly suite?: string;
  readonly policy?: string;
  readonly agent?: string;
  readonly configuration?: Configuration;
}

/** A policy, an agent and a configuration each add their scenarios, as an id does. The default suite lists the agent's tasks. */
export async function planRequest(
  catalogue: Catalogue,
  request: PlanRequest,
): Promise<Plan & { warnings: readonly string[] }> {
  const { names, suite, agent, configuration } = request;
  const isFile = (name: string): boolean => /\.jsonc?$/i.test(name);
  const tasks = Object.keys(AGENT_TASKS);
  const ids = names.filter((name) => !isFile(name));
  if (agent?.trim() === "") refuse("--agent is empty. Give the command that starts your agent.");
  if (agent !== undefined && !ids.some((id) => tasks.includes(id))) ids.push(...tasks);
  if (request.policy !== undefined) ids.push(POLICY_SCENARIO);
  if (configuration) ids.push(configuration.scenario);

  const { facts, policy } = request.policy === undefined ? {} : await readPolicy(request.policy);
  const own: ScenarioWithChecks[] = [];
  for (const file of new Set(names.filter(isFile))) {
    const what = `The scenario ${file}`;
    const definition = ownScenario(
      parseJsonFile(PolicyScenarioSchema, await readInputFile(file, what), what),
      catalogue,
      policy,
    );
    if (own.some(({ scenario }) => scenario.id === definition.scenario.id))
      refuse(`${what} has the "id" of another. Give each its own.`);
    own.push(definition);
  }

  const plan = planRun(catalogue, ids, suite);
  const scenarios = plan.scenarios.map((definition): ScenarioWithChecks => {
    const { id } = definition.scenario;
    if (id === POLICY_SCENARIO)
      return policyScenario(definition, policy ?? refuse(`${id} needs --policy FILE.`));
    if (id === configuration?.scenario)
      return { ...configurationScenario(definition, configuration.proved), launches: configuration.launches };
    if (CONFIGURATION_SCENARIOS.includes(id))
      refuse(`${id} needs ${id === MCP_SCENARIO ? "--mcp" : "--config"} FILE.`);
    if (!tasks.includes(id)) return definition;
    return { ...definition, agent: agent ?? refuse(`${id} is a task for an agent. Add --agent 'COMMAND'.`) };
  });
  const lists = agent === undefined && (plan.suite === DEFAULT_SUITE || plan.suite === "all");
  return {
    suite: plan.suite,
    scenarios: [...scenarios, ...own],
    listed: lists ? planRun(catalogue, tasks).scenarios : [],
    policy: facts,
    subject: configuration?.subject ?? (await subjectOfRequest(request, names.filter(isFile))),
    warnings: policy ? deriveCases(policy).warnings : (configuration?.warnings ?? []),
  };
}

async function subjectOfRequest(
  { policy, agent }: PlanRequest,
  expectations: readonly string[],
): Promise<Subject | undefined> {
  const files = await subjectFiles(policy === undefined ? [] : [policy, ...expectations]);
  if (policy !== undefined) return { kind: "policy", name: recordedPath(policy), files };
  return agent === undefined ? undefined : { kind: "agent", name: await shownCommand(agent), files };
}

async function readPolicy(file: string): Promise<{ facts?: Plan["policy"]; policy?: ProvedPolicy }> {
  const what = `The policy ${file}`;
  const bytes = await readInputFile(file, what, MOST_POLICY_BYTES);
  const { written, baseline } = readPolicyFile(bytes, what);
  const [facts, at] = [policyFacts(file, bytes), Date.now()];
  if (at >= baseline.expiresAt) refuse(`${what} has expired, so no host takes it. Move its "expiresAt".`);
  const { $schema: _hint, ...said } = written;
  return { facts, policy: { digest: facts.digest, at, written: said } };
}
