import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import {
  CONFIG_FILE,
  findProject,
  type GateDecision,
  type GateFlags,
  type GateRules,
  gateRulesOf,
  gateRun,
  MANIFEST_FILE,
  type Project,
  readCheckout,
  readGateRules,
  refuse,
} from "@laneproof/verify";
import { type Command, InvalidArgumentError } from "commander";
import { path, paths } from "../input/flags.ts";
import { aboutExamples } from "../project/examples.ts";
import { projectGate } from "../project/project-gate.ts";
import { EXIT } from "../terminal/exit-code.ts";
import { sayDecision } from "../terminal/gate-decision.ts";
import { say, sayJson } from "../terminal/print.ts";

interface Options extends GateFlags {
  readonly out?: string;
  readonly json?: boolean;
}

interface Outcome {
  /** Where the runs were looked for. */
  readonly places: readonly string[];
  readonly result: GateDecision;
  readonly notice?: string;
}

export function define(command: Command): void {
  command
    .argument(
      "[dir...]",
      `the runs to decide on, or a folder of runs; without any, those of ${CONFIG_FILE}`,
      paths,
    )
    .option("--key <file.pub>", "a trusted public key; may be given more than once", paths)
    .option(
      "--rules <file>",
      `what must have been proved; without it, what ${CONFIG_FILE} names, or else the defaults`,
      path,
    )
    .option("--commit <sha>", "the commit being released; without it, the checkout's HEAD", commit)
    .option("--policy <file>", "the policy being released, which a run must have proved", path)
    .option("--baseline <dir>", "an earlier run, or folder of runs, whose failures are known", path)
    .option("--out <dir>", `where the runs of ${CONFIG_FILE} are, in place of its "out"`, path)
    .option("--json", "print the result as JSON")
    .action(async (folders: string[], options: Options) => {
      const { places, result, notice } = await decide(folders, options);
      process.exitCode = result.decision === "accepted" ? EXIT.holds : EXIT.fails;
      if (options.json) return sayJson({ ...result, notice });
      sayDecision(places, result);
      if (notice !== undefined) say(notice);
    });
}

async function decide(folders: readonly string[], options: Options): Promise<Outcome> {
  if (folders.length > 0 && options.out !== undefined)
    refuse("Give the runs' folders or --out, and not both.");
  const project = options.rules === undefined || folders.length === 0 ? await findProject() : undefined;
  if (project) return gateProject(project, folders, options);
  if (folders.length === 0)
    refuse(`Give the folder of a run, or write a ${CONFIG_FILE} with "laneproof init".`);
  return { places: folders, result: await gateFolders(folders, await readGateRules(options), ".") };
}

async function gateProject(project: Project, given: readonly string[], options: Options): Promise<Outcome> {
  const { root, out } = project;
  const configured = await projectGate(project, options.out);
  // `artifacts` stands for the runs in `artifacts/laneproof`, unless it is a run itself.
  const isAboveOut = (folder: string): boolean =>
    resolve(folder) === dirname(out) && existsSync(out) && !existsSync(join(folder, MANIFEST_FILE));
  const named = given.flatMap((folder) => (isAboveOut(folder) ? configured.folders : folder));
  const folders = given.length > 0 ? named : configured.folders;
  const places = given.length > 0 ? given : [options.out ?? (relative(".", out) || ".")];
  if (options.rules !== undefined)
    return { places, result: await gateFolders(folders, await readGateRules(options), root) };

  const result = await gateFolders(folders, await gateRulesOf(configured.rules, root, options), root);
  const { notice, refusal } = await aboutExamples(project);
  const fix = `${CONFIG_FILE} names it. Run "laneproof prove" and then "laneproof gate", both with no folder.`;
  const refusals = [
    ...result.refusals.map((one) => (one.rule === "subject" ? { ...one, fix } : one)),
    ...(refusal ? [{ rule: "subject" as const, ...refusal }] : []),
  ];
  return { places, notice, result: { ...result, refusals, decision: refusal ? "refused" : result.decision } };
}

async function gateFolders(
  folders: readonly string[],
  rules: GateRules,
  folder: string,
): Promise<GateDecision> {
  const checkout = await readCheckout(folders[0] ?? ".", "no");
  return gateRun(folders, rules, { checkout, now: Date.now(), folder });
}

function commit(text: string): string {
  if (/^[0-9a-f]{7,64}$/i.test(text)) return text;
  throw new InvalidArgumentError('Give at least 7 digits of a commit, as "git rev-parse HEAD" prints them.');
}
