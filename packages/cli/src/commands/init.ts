import { existsSync } from "node:fs";
import { mkdir, realpath } from "node:fs/promises";
import { join, relative } from "node:path";
import { KEY_VARIABLE } from "@laneproof/reports";
import { CONFIG_FILE, fileProblem, findRoot, refuse } from "@laneproof/verify";
import type { Command } from "commander";
import type { Subjects } from "../init/find-subjects.ts";
import { initialise, type Initialised } from "../init/initialise.ts";
import { path, texts } from "../input/flags.ts";
import { say, sayJson, sayTable } from "../terminal/print.ts";

const STATES = { written: "wrote", kept: "kept yours", extended: "added to" };
const NEXT_STEPS = [
  ["  npx laneproof prove", `proves what ${CONFIG_FILE} names, and signs each run`],
  ["  npx laneproof gate", "accepts or refuses the commit"],
];

export function define(command: Command): void {
  command
    .argument("[dir]", "the project's folder", path)
    .option(
      "--driver <command>",
      "a shell command that starts your driver; may be given more than once",
      texts,
    )
    .option("--json", "print the result as JSON")
    .action(
      async (given: string | undefined, { driver = [], json }: { driver?: string[]; json?: boolean }) => {
        if (driver.some((one) => one.trim() === ""))
          refuse("--driver is empty. Give the command that starts it.");
        // A driver is the user's code.
        delete process.env[KEY_VARIABLE];
        const from = process.cwd();
        const root = await enter(given ?? (existsSync("package.json") ? "." : (findRoot(".") ?? ".")));
        const done = await initialise(root, driver);
        const files = done.files.map(({ file, state }) => {
          return {
            file: given === undefined ? relative(from, file) : join(given, relative(root, file)),
            state,
          };
        });
        if (json) sayJson({ ...done, files });
        else sayDone({ ...done, files });
      },
    );
}

async function enter(folder: string): Promise<string> {
  try {
    await mkdir(folder, { recursive: true });
    const root = await realpath(folder);
    process.chdir(root);
    return root;
  } catch (cause) {
    return refuse(`Cannot write to ${folder}: ${fileProblem(cause)}. Give the project's folder.`);
  }
}

function sayDone({ found, files, lacks, notes }: Initialised): void {
  sayTable(foundRows(found));
  say();
  sayTable(files.map(({ file, state }) => [STATES[state], file]));
  say();
  if (lacks.length > 0) {
    say(`${CONFIG_FILE} does not cover all that was found:`);
    for (const lack of lacks) say(`  ${lack}`);
    say();
  }
  for (const note of notes) say(note);
  say(`Read ${CONFIG_FILE}, since prove runs what it names. Commit these files, and then:`);
  sayTable(NEXT_STEPS);
  say("The workflow's first lines say what it needs.");
}

function foundRows({ drivers, adapters, mcp, declarations, policies, tests }: Subjects): string[][] {
  const detailed = (name: string, details: readonly string[] = []): string =>
    details.length > 0 ? `${name} (${details.join(", ")})` : name;
  const kinds = {
    driver: [
      ...drivers.map(({ command, capabilities }) => detailed(command, capabilities)),
      ...adapters.map(({ file, capabilities }) => detailed(file, capabilities)),
    ],
    "MCP configuration": mcp,
    declaration: declarations,
    policy: policies.map(({ file, expectations }) => detailed(file, expectations)),
    "own tests": tests.map(({ config, proofs }) => detailed(config, proofs)),
  };
  return Object.entries(kinds).flatMap(([kind, names]) =>
    (names.length > 0 ? names : ["none found"]).map((name) => [kind, name]),
  );
}
