import { existsSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { LaneproofError, messageOf } from "@laneproof/core";
import { findSigningKey, readSigningKey, type SigningKey, throwawayKey } from "@laneproof/reports";
import {
  CONFIG_FILE,
  loadCatalogue,
  missingCapabilities,
  type Part,
  type Project,
  runVerdict,
  subjectPhrase,
  tally,
  worstVerdict,
} from "@laneproof/verify";
import { planJson, resultJson, type RunResult, sayPlan, sayResult, saySigner } from "../proving/results.ts";
import { type RunFlags, runPlan, type RunSettings, stopSignal } from "../proving/run-plan.ts";
import { EXIT } from "../terminal/exit-code.ts";
import { say, sayJson, sayTable, warn } from "../terminal/print.ts";
import { exitCodeOf } from "../terminal/proof-table.ts";
import { removeEarlierRuns, removeRun } from "./earlier-runs.ts";
import { aboutExamples } from "./examples.ts";
import { runOwnTests } from "./own-tests.ts";
import { planOfPart, withShownNames } from "./part-plan.ts";

interface Outcome {
  readonly part: Part;
  /** The run's folder, from where the command was given. */
  readonly shown: string;
  readonly verdict: "pass" | "fail" | "inconclusive";
  readonly result?: RunResult;
  /** Why there is no run, or what it lacks. */
  readonly problem?: string;
  readonly badInput?: boolean;
}

/** Makes one signed run for each subject of the configuration. One that cannot run does not stop the others. */
export async function proveProject(project: Project, flags: RunFlags): Promise<void> {
  const key = await signingKeyFor(project, flags.key);
  const out = resolve(flags.out ?? project.out);
  const outShown = flags.out !== undefined && isAbsolute(flags.out) ? out : relative(".", out) || ".";
  const parts = await shareOf(project, flags);
  const others = project.parts
    .map(({ folder }) => folder)
    .filter((one) => !parts.some(({ folder }) => folder === one));
  // First of all, so that no earlier run is left to be gated if this command is stopped.
  await removeEarlierRuns(out, others);
  process.chdir(project.root);

  const settings = { ...flags, shard: undefined, key, signal: stopSignal() };
  const outcomes: Outcome[] = [];
  for (const part of parts) {
    if (!flags.json) say(`Proving ${subjectPhrase(part)}.`);
    const shown = join(outShown, part.folder);
    const outcome = { part, shown, ...(await provePart(part, { ...settings, out: join(out, part.folder) })) };
    outcomes.push(outcome);
    if (!flags.json) sayOutcome(outcome, flags.seed);
  }

  // A shard beyond the last subject has nothing to do.
  const verdict = parts.length === 0 ? "pass" : worstVerdict(outcomes.map((outcome) => outcome.verdict));
  const badInput = verdict !== "fail" && outcomes.some((outcome) => outcome.badInput);
  process.exitCode = badInput ? EXIT.usage : exitCodeOf(verdict);
  const { notice } = await aboutExamples(project);
  if (flags.json) {
    const runs = outcomes.map(outcomeJson);
    return sayJson({ verdict, out: outShown, seed: flags.seed, keyCustody: key.custody, notice, runs });
  }
  sayTable([["subject", "verdict", "proofs", "folder"], ...outcomes.map(summaryRow)]);
  const passed = outcomes.filter((outcome) => outcome.verdict === "pass").length;
  say(`Subjects of ${CONFIG_FILE} that pass: ${passed} of ${project.parts.length}.`);
  if (flags.shard)
    say(`This shard had ${parts.length} of them. Put all shards' folders side by side to gate.`);
  if (notice) say(notice);
  saySigner(key);
}

export async function listProject(project: Project, flags: RunFlags): Promise<void> {
  process.chdir(project.root);
  const runs: object[] = [];
  for (const part of await shareOf(project, flags)) {
    const subject = { kind: part.kind, name: part.name };
    if (!flags.json) say(`To prove ${subjectPhrase(part)}:`);
    if (part.kind === "tests") {
      runs.push({ subject, suite: null, scenarios: part.proofs.map((id) => ({ id })) });
      if (!flags.json)
        sayTable([...part.proofs, "(and any other proof that Playwright finds)"].map((id) => [id]));
    } else {
      const plan = await planOfPart(part, project.root);
      for (const warning of plan.warnings) warn(warning.replaceAll("\n", " "));
      runs.push({ subject, ...planJson(plan) });
      if (!flags.json) sayPlan(plan);
    }
    if (!flags.json) say();
  }
  if (flags.json) sayJson({ runs });
}

/** A shard takes whole subjects, so its runs need no merging. */
function shareOf({ parts }: Project, { shard }: RunFlags): Promise<Part[]> {
  return withShownNames(parts.filter((_, at) => !shard || at % shard.total === shard.index - 1));
}

/** Without --key or the variable, the private half of a key that the gate trusts, if it lies beside that. */
async function signingKeyFor({ root, gate }: Project, file: string | undefined): Promise<SigningKey> {
  const given = await findSigningKey(file);
  if (given) return given;
  const beside = (gate.keys ?? [])
    .filter((name) => name.endsWith(".pub"))
    .map((name) => resolve(root, name.slice(0, -".pub".length)))
    .find((path) => existsSync(path));
  return beside === undefined ? throwawayKey() : readSigningKey(beside);
}

async function provePart(part: Part, settings: RunSettings): Promise<Omit<Outcome, "part" | "shown">> {
  if (settings.signal.aborted)
    return { verdict: "inconclusive", problem: "The command was stopped before it." };
  try {
    const result = await runPart(part, settings);
    const [verdict, problem] = [runVerdict(result.proofs), lossIn(part, result)];
    return { result, problem, verdict: problem && verdict === "pass" ? "inconclusive" : verdict };
  } catch (error) {
    if (existsSync(settings.out)) await removeRun(settings.out).catch(() => undefined);
    const badInput = error instanceof LaneproofError && error.code === "INVALID";
    return { verdict: "inconclusive", problem: messageOf(error), badInput };
  }
}

async function runPart(part: Part, settings: RunSettings): Promise<RunResult> {
  if (part.kind === "tests") return runOwnTests(part, settings);
  const plan = await planOfPart(part, ".");
  for (const warning of plan.warnings) warn(warning.replaceAll("\n", " "));
  if (part.kind === "driver") return runPlan(plan, { ...settings, driver: part.command });
  return runPlan(plan, { ...settings, target: part.kind === "tool" ? resolve(part.file) : undefined });
}

/** What the configuration asks for and the run does not have. */
function lossIn(part: Part, { proofs }: RunResult): string | undefined {
  if (part.kind === "tests") {
    const gone = part.proofs.filter((id) => !proofs.some((proof) => proof.id === id));
    if (gone.length > 0)
      return `No test proves ${gone.join(", ")}. Restore the test, or take its id out of "proofs" in ${CONFIG_FILE}.`;
  }
  if ("capabilities" in part) {
    const { scenarios } = loadCatalogue();
    const lost = proofs.filter(({ id, notOffered }) => {
      const definition = notOffered && scenarios.get(id);
      return definition && missingCapabilities(definition.scenario, part.capabilities).length === 0;
    });
    if (lost.length > 0)
      return `The host lacks a capability that ${CONFIG_FILE} requires, so it skipped ${lost.map(({ id }) => id).join(", ")}.`;
  }
  return undefined;
}

function sayOutcome({ part, shown, result, problem }: Outcome, seed: number): void {
  if (result) {
    say();
    sayResult(result, shown, part.kind === "tests" ? undefined : seed);
  }
  if (problem !== undefined) warn(result ? problem : `There is no run of ${subjectPhrase(part)}. ${problem}`);
  say();
}

function summaryRow({ part, shown, verdict, result }: Outcome): string[] {
  const subject = part.kind === "laneproof" ? "laneproof itself" : `${part.kind} ${part.name}`;
  return [subject, verdict, ...(result ? [tally(result.proofs), shown] : ["could not run", ""])];
}

function outcomeJson({ part: { kind, name }, shown, verdict, result, problem }: Outcome): object {
  return {
    ...(result ? resultJson(result, shown) : { subject: { kind, name }, proofs: [] }),
    verdict,
    problem,
  };
}
