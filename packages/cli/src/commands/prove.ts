import { randomInt } from "node:crypto";
import { join } from "node:path";
import type { Progress, ProveResult } from "@laneproof/fixtures";
import {
  applicationTable,
  findSigningKey,
  planRequest,
  type SigningKey,
  throwawayKey,
} from "@laneproof/reports";
import {
  keyId,
  loadCatalogue,
  type Plan,
  planRun,
  proofFileName,
  REPORT_FILE,
  runVerdict,
  type Shard,
  shownVerdict,
  tally,
} from "@laneproof/verify";
import { type Command, Option } from "commander";
import { path, shard, wholeNumber } from "../input/flags.ts";
import { say, sayJson, sayTable, warn } from "../terminal/print.ts";
import { exitCodeOf, sayProofs } from "../terminal/proof-table.ts";

const MOST_SEED = 2 ** 32 - 1;
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

interface Options {
  suite?: string;
  policy?: string;
  agent?: string;
  driver?: string;
  mcp?: string;
  config?: string;
  target: string;
  out: string;
  key?: string;
  repeat: number;
  jobs?: number;
  seed?: number;
  shard?: Shard;
  headed?: boolean;
  list?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("[id...]", "scenarios to run, by id or as a file; without any, the suite core@2")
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
    .option("--target <name>", "the tool to prove: a built-in one, cdp=URL or ./ADAPTER.mjs", "laneproof")
    .option("--out <dir>", "where the run is written", path, "artifacts")
    .option("--key <file>", "sign with this private key, and not with a throwaway one", path)
    .option("--repeat <n>", "attempts at each scenario, all of which must pass", wholeNumber(1, 100), 1)
    .option("--jobs <n>", "attempts to run side by side (default: by the cores)", wholeNumber(1, 64))
    .option("--seed <n>", "repeat an earlier run's order of steps", wholeNumber(0, MOST_SEED))
    .option("--shard <i/n>", "run one of n parts, for merge to join", shard)
    .option("--headed", "show the browser")
    .option("--list", "list the scenarios, and run nothing")
    .option("--json", "print the result as JSON")
    .action(async (ids: string[], options: Options) => {
      const catalogue = loadCatalogue();
      const { policy, agent, driver, mcp, config } = options;
      const otherTool = options.target === "laneproof" ? undefined : "targets@1";
      const usual = driver === undefined ? otherTool : "conformance@1";
      const suite = options.suite ?? (ids.length === 0 ? usual : undefined);
      if (options.list && policy === undefined) {
        const all = ids.length === 0 && suite === undefined;
        return list(
          planRun(catalogue, all ? [...catalogue.scenarios.keys()] : ids, all ? "all" : suite),
          options,
        );
      }
      const plan = await planRequest(catalogue, { names: ids, suite, policy, agent, mcp, config });
      for (const warning of plan.warnings) warn(warning.replaceAll("\n", " "));
      if (options.list) list(plan, options);
      else await run(plan, options);
    });
}

function list(plan: Plan, { json }: Options): void {
  const scenarios = plan.scenarios.map(({ scenario: { $schema: _hint, ...scenario } }) => scenario);
  if (json) sayJson({ suite: plan.suite, scenarios });
  else sayTable(scenarios.map(({ id, guarantee }) => [id, guarantee]));
}

async function run(plan: Plan, options: Options): Promise<void> {
  const { out, repeat, jobs, seed = randomInt(MOST_SEED), shard, headed = false, json, driver } = options;
  const key = (await findSigningKey(options.key)) ?? throwawayKey();
  const { DRIVER_PREFIX, prove } = await import("@laneproof/fixtures");
  const target = driver === undefined ? options.target : DRIVER_PREFIX + driver;

  const stopping = new AbortController();
  for (const signal of STOP_SIGNALS) process.on(signal, () => stopping.abort());
  stopping.signal.addEventListener("abort", () => warn("Stopping, and closing the browsers."));
  const onProgress = json ? () => undefined : liveLines(repeat);
  const result = await prove({
    plan,
    out,
    key,
    repeat,
    jobs,
    seed,
    shard,
    headed,
    target,
    signal: stopping.signal,
    onProgress,
    onInstall: (packages) => warn(`Installing ${packages.join(", ")}.`),
  });

  const verdict = runVerdict(result.proofs);
  process.exitCode = exitCodeOf(verdict);
  for (const name of result.foreign) {
    warn(
      `${join(out, name)} is not from this run. It was left alone, but verify refuses the folder until you move it.`,
    );
  }
  if (!json) return sayResult(result, out, seed, key);
  const proofs = result.proofs.map(({ id, verdict, reason, traceId, checks, own, listedOnly }) => {
    return { id, verdict, reason, traceId, file: join(out, proofFileName(id)), checks, own, listedOnly };
  });
  sayJson({ verdict, runId: result.runId, suite: plan.suite, out, seed, keyCustody: key.custody, proofs });
}

/** A terminal shows the running scenarios on a last line, below the verdicts. A log gets only the verdicts. */
function liveLines(repeat: number): (progress: Progress) => void {
  const running = new Map<string, { readonly began: number; readonly label: string }>();
  const { stdout } = process;
  return (progress) => {
    if (stdout.isTTY) stdout.write("\r\u001b[K");
    const id = progress.kind === "judged" ? progress.proof.id : progress.id;
    const began = running.get(id)?.began ?? performance.now();
    if (progress.kind === "judged") {
      running.delete(id);
      say(
        `${shownVerdict(progress.proof).padEnd(7)} ${id} (${((performance.now() - began) / 1000).toFixed(1)} s)`,
      );
    } else running.set(id, { began, label: repeat > 1 ? `${id} ${progress.attempt}/${repeat}` : id });
    const line = `running ${[...running.values()].map(({ label }) => label).join(", ")} `;
    // A line that wraps could not be taken back.
    if (stdout.isTTY && running.size > 0) stdout.write(line.slice(0, stdout.columns - 1));
  };
}

function sayResult({ proofs }: ProveResult, out: string, seed: number, key: SigningKey): void {
  say();
  sayProofs(out, proofs);
  const applications = applicationTable(proofs);
  sayTable(applications);
  if (applications.length > 0) say();
  say(`${tally(proofs)}. Seed ${seed}. The evidence is in ${out}: open ${join(out, REPORT_FILE)}.`);
  if (key.custody !== "throwaway") return say(`Signed with the key ${keyId(key.privateKey)}.`);
  say(
    "Signed with a throwaway key, which says nothing of who ran this. For a signature that does, use --key.",
  );
}
