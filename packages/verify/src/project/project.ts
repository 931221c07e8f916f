import { existsSync, lstatSync } from "node:fs";
import { stat } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { parseJsonFile } from "@laneproof/core";
import { fileProblem, readInputFile, refuse } from "../files/read.ts";
import { type Config, CONFIG_FILE, ConfigSchema, DEFAULT_OUT } from "./config.ts";
import { filesOf, type Part, partsOf } from "./parts.ts";

/** As many runs as `sign` and `gate` take at once. */
const MOST_PARTS = 64;

export interface Project {
  /** The configuration's folder, as an absolute path. */
  readonly root: string;
  /** The folder of the runs, as an absolute path. */
  readonly out: string;
  readonly parts: readonly Part[];
  readonly gate: NonNullable<Config["gate"]>;
}

/** The project that a folder belongs to, if it has a configuration. */
export async function findProject(from = "."): Promise<Project | undefined> {
  const root = findRoot(from);
  if (root === undefined) return refuseYaml(from);
  const config = await readConfig(root);
  const parts = partsOf(config, root);
  await requireUsable(parts, root);
  return { root, out: resolve(root, config.out ?? DEFAULT_OUT), parts, gate: config.gate ?? {} };
}

/** A configuration in YAML must not pass for none, since "prove" would then prove something else. */
function refuseYaml(from: string): undefined {
  const names = [".yaml", ".yml"].map((ending) => CONFIG_FILE.replace(/\.json$/, ending));
  const file = foldersUp(from)
    .flatMap((folder) => names.map((name) => relative(".", join(folder, name))))
    .find((one) => existsSync(one));
  if (file === undefined) return undefined;
  return refuse(
    `The configuration ${file} is YAML, and laneproof reads only JSON. Write it as ${CONFIG_FILE}: "npx js-yaml FILE" prints a YAML file as JSON.`,
  );
}

/** The nearest folder with a configuration. A link that leads nowhere counts, so that it is an error. */
export function findRoot(from: string): string | undefined {
  return foldersUp(from).find((folder) => lstatSync(join(folder, CONFIG_FILE), { throwIfNoEntry: false }));
}

/**
 * A folder and those above it, up to the top of its git checkout, or else to the nearest package.json. A configuration
 * names commands to run, so one that somebody else left higher up must never be used.
 */
export function foldersUp(from: string): string[] {
  const folders = [resolve(from)];
  for (let at = resolve(from); at !== dirname(at); at = dirname(at)) folders.push(dirname(at));
  const having = (name: string): number => folders.findIndex((folder) => existsSync(join(folder, name)));
  const top = having(".git") >= 0 ? having(".git") : having("package.json");
  return folders.slice(0, Math.max(top, 0) + 1);
}

export async function readConfig(root: string): Promise<Config> {
  const what = labelOf(root);
  return parseJsonFile(ConfigSchema, await readInputFile(join(root, CONFIG_FILE), what), what);
}

async function requireUsable(parts: readonly Part[], root: string): Promise<void> {
  const what = labelOf(root);
  if (parts.length === 0) {
    refuse(
      `${what} covers nothing. Add "drivers", "mcp", "declarations", "policies" or "tests": "laneproof init" says what the project has.`,
    );
  }
  if (parts.length > MOST_PARTS) refuse(`${what} has more than ${MOST_PARTS} subjects. Divide the project.`);
  for (const part of parts) {
    if (parts.find(({ kind, name }) => kind === part.kind && name === part.name) !== part)
      refuse(`${what} names ${JSON.stringify(part.name)} twice. Keep one.`);
    for (const file of filesOf(part)) {
      const problem = await stat(resolve(root, file)).then(
        (found) => (found.isFile() ? undefined : "it is not a file"),
        fileProblem,
      );
      if (problem)
        refuse(`${what} names ${JSON.stringify(file)}, but ${problem}. Correct the path, or remove it.`);
    }
  }
}

function labelOf(root: string): string {
  return `The configuration ${relative(".", join(root, CONFIG_FILE))}`;
}
