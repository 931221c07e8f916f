import { randomInt } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { LaneproofError, messageOf } from "@laneproof/core";
import { NAMED_TARGETS, type Progress, prove, resolveTarget } from "@laneproof/fixtures";
import {
  readTargetRun,
  renderScoreboard,
  SCOREBOARD_MARK,
  scoreboardScenarios,
  throwawayKey,
} from "@laneproof/reports";
import { loadCatalogue, planRun, shownVerdict } from "@laneproof/verify";
import type { Command } from "commander";
import { path, wholeNumber } from "../input/flags.ts";
import { EXIT } from "../terminal/exit-code.ts";
import { say, sayJson } from "../terminal/print.ts";

interface Options {
  out: string;
  page?: string;
  repeat: number;
  jobs: number;
  run: boolean;
  json?: boolean;
}

interface Entry {
  readonly target: string;
  readonly name: string;
  readonly folder: string;
}

export function define(command: Command): void {
  command
    .argument("[target...]", "as for prove --target; without any, every built-in one but cdp")
    .option("--out <dir>", "where each target's run gets a folder", path, join("artifacts", "scoreboard"))
    .option("--page <file>", "where the Markdown page goes (default: scoreboard.md in --out)", path)
    .option("--repeat <n>", "attempts at each scenario", wholeNumber(1, 100), 1)
    .option("--jobs <n>", "targets to prove at once", wholeNumber(1, 16), 1)
    .option("--no-run", "write the page from the runs that are in --out already")
    .option("--json", "print the result as JSON")
    .action(async (targets: string[], options: Options) => {
      const page = options.page ?? join(options.out, "scoreboard.md");
      const entries = await entriesFor(targets.length > 0 ? targets : NAMED_TARGETS, options.out);
      await requireOwn(page);
      if (options.run && !(await proveAll(entries, options))) {
        process.exitCode = EXIT.inconclusive;
        return;
      }
      const runs = await Promise.all(entries.map(({ folder }) => readTargetRun(folder)));
      await writePage(page, renderScoreboard(runs));
      if (options.json)
        sayJson({ page, runs: entries.map(({ name, folder }) => ({ target: name, folder })) });
      else say(`Wrote ${page}. The runs are in ${options.out}.`);
    });
}

async function entriesFor(targets: readonly string[], out: string): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const target of targets) {
    const { name } = await resolveTarget(target);
    if (entries.some((entry) => entry.name === name)) {
      throw new LaneproofError("INVALID", `Two targets are named ${name}. Give each one once.`);
    }
    entries.push({ target, name, folder: join(out, name) });
  }
  return entries;
}

/** Gives false if it was stopped. */
async function proveAll(entries: readonly Entry[], { repeat, jobs, json }: Options): Promise<boolean> {
  const stopping = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stopping.abort());
  const catalogue = loadCatalogue();
  const plan = planRun(catalogue, scoreboardScenarios(catalogue));
  const common = {
    plan,
    key: throwawayKey(),
    repeat,
    seed: randomInt(2 ** 31),
    headed: false,
    jobs: 1,
    signal: stopping.signal,
  };
  const waiting = entries.values();
  const work = async (): Promise<void> => {
    for (const { target, name, folder } of waiting) {
      if (stopping.signal.aborted) return;
      const onProgress = (progress: Progress): void => {
        if (progress.kind === "judged" && !json)
          say(`${name} ${progress.proof.id}: ${shownVerdict(progress.proof)}`);
      };
      await prove({ ...common, target, out: folder, onProgress });
    }
  };
  await Promise.all(Array.from({ length: jobs }, work));
  return !stopping.signal.aborted;
}

async function requireOwn(page: string): Promise<void> {
  const text = await readFile(page, "utf8").catch(() => "");
  if (text === "" || text.startsWith(SCOREBOARD_MARK)) return;
  throw new LaneproofError("INVALID", `${page} is there and is not a scoreboard. Give --page another file.`);
}

async function writePage(page: string, text: string): Promise<void> {
  try {
    await mkdir(dirname(page), { recursive: true });
    await writeFile(page, text);
  } catch (cause) {
    const message = `Cannot write ${page} (${messageOf(cause)}). Give --page another file, with --no-run to keep the runs.`;
    throw new LaneproofError("INVALID", message, { cause });
  }
}
