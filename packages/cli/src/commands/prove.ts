import { randomInt } from "node:crypto";
import { findSigningKey, type SigningKey, throwawayKey } from "@laneproof/reports";
import { DRIVER_SUITE, findProject, loadCatalogue, type Plan, planRun, runVerdict } from "@laneproof/verify";
import { type Command, Option } from "commander";
import { planOf } from "../configurations/plan.ts";
import { path, shard, wholeNumber } from "../input/flags.ts";
import { listProject, proveProject } from "../project/prove-project.ts";
import { planJson, resultJson, sayPlan, sayResult, saySigner } from "../proving/results.ts";
import { type RunFlags, runPlan, stopSignal } from "../proving/run-plan.ts";
import { say, sayJson, warn } from "../terminal/print.ts";
import { exitCodeOf } from "../terminal/proof-table.ts";

const MOST_SEED = 2 ** 32 - 1;
/** With one of these flags, the command line says what to prove, and the project's configuration does not. */
const CHOOSING = ["suite", "policy", "agent", "driver", "mcp", "config", "target"] as const;

interface Options extends Partial<Record<(typeof CHOOSING)[number], string>>, Omit<RunFlags, "seed"> {
  seed?: number;
  list?: boolean;
}

export function define(command: Command): void {
  command
    .argument(
      "[id...]",
      "scenarios to run, by id or as a file; without any, what laneproof.config.json names, or else the suite core@2",
    )
    .option("--suite <name>", 'run a suite, or "all"')
    .option("--policy <file>", "try the cases that this policy allows and forbids", path)
    .option("--agent <command>", "give the agent-host-* tasks to this shell command, on its standard input")
    .addOption(
      new Option("--driver <command>", "prove your own agent host through this shell command").conflicts([
        "target",
        "policy",
        "agent",
        "mcp",
        "config",
      ]),
    )
    .addOption(
      new Option("--mcp <file>", "start this MCP configuration as written, and try its limits")
        .argParser(path)
        .conflicts(["target", "policy", "agent", "config"]),
    )
    .addOption(
      new Option("--config <file>", "open a lane with this declaration, and try its limits")
        .argParser(path)
        .conflicts(["target", "policy", "agent"]),
    )
    .option(
      "--target <name>",
      "the tool to prove: a built-in one, cdp=URL or ./ADAPTER.mjs (default: laneproof)",
    )
    .option("--out <dir>", "where the run is written (default: artifacts, or the configuration's)", path)
    .option("--key <file>", "sign with this private key, and not with a throwaway one", path)
    .option("--repeat <n>", "attempts at each scenario, all of which must pass", wholeNumber(1, 100), 1)
    .option("--jobs <n>", "attempts to run side by side (default: by the cores)", wholeNumber(1, 64))
    .option("--seed <n>", "repeat an earlier run's order of steps", wholeNumber(0, MOST_SEED))
    .option("--shard <i/n>", "run one of n parts of the scenarios, or of the configuration's subjects", shard)
    .option("--headed", "show the browser")
    .option("--list", "list the scenarios, and run nothing")
    .option("--json", "print the result as JSON")
    .action(async (ids: string[], options: Options) => {
      const flags = { ...options, seed: options.seed ?? randomInt(MOST_SEED) };
      const bare = ids.length === 0 && CHOOSING.every((name) => options[name] === undefined);
      const project = bare ? await findProject() : undefined;
      if (project) return options.list ? listProject(project, flags) : proveProject(project, flags);
      // Before an adapter is loaded, so that the key has left the environment by then.
      const key = await findSigningKey(options.key);
      const plan = await choose(ids, options);
      if (!options.list) await run(plan, flags, key ?? throwawayKey());
      else if (options.json) sayJson(planJson(plan));
      else sayPlan(plan);
    });
}

async function choose(ids: readonly string[], options: Options): Promise<Plan> {
  const catalogue = loadCatalogue();
  const { policy, agent, mcp, config } = options;
  const suite = options.suite ?? (ids.length === 0 ? await usualSuite(options) : undefined);
  if (options.list && (policy ?? mcp ?? config) === undefined) {
    const all = ids.length === 0 && suite === undefined;
    return planRun(catalogue, all ? [...catalogue.scenarios.keys()] : ids, all ? "all" : suite);
  }
  const plan = await planOf(catalogue, { names: ids, suite, policy, agent, mcp, config });
  for (const warning of plan.warnings) warn(warning.replaceAll("\n", " "));
  return plan;
}

async function usualSuite({ driver, target = "laneproof" }: Options): Promise<string | undefined> {
  if (driver !== undefined) return DRIVER_SUITE;
  if (target === "laneproof") return undefined;
  const { resolveTarget } = await import("@laneproof/fixtures");
  return (await resolveTarget(target)).suite ?? "targets@1";
}

async function run(plan: Plan, options: Options & RunFlags, key: SigningKey): Promise<void> {
  const { out = "artifacts", seed } = options;
  const result = await runPlan(plan, { ...options, out, key, signal: stopSignal() });
  process.exitCode = exitCodeOf(runVerdict(result.proofs));
  if (options.json) return sayJson({ ...resultJson(result, out), seed, keyCustody: key.custody });
  say();
  sayResult(result, out, seed);
  saySigner(key);
}
