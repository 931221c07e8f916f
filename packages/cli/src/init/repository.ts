import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, resolve, sep } from "node:path";
import { parseJsonFile } from "@laneproof/core";
import type { WorkflowFacts } from "@laneproof/reports";
import { type Config, foldersUp, git } from "@laneproof/verify";
import { type Static, Type } from "typebox";
import { textOf } from "../project/project-files.ts";
import { wordsOf } from "./find-drivers.ts";

const Names = Type.Optional(Type.Record(Type.String(), Type.String()));
const ManifestSchema = Type.Object({
  packageManager: Type.Optional(Type.String()),
  scripts: Names,
  dependencies: Names,
  devDependencies: Names,
});
type Manifest = Static<typeof ManifestSchema>;

const LOCK_FILES = [
  ["pnpm-lock.yaml", "pnpm"],
  ["yarn.lock", "yarn"],
  ["bun.lock", "bun"],
  ["bun.lockb", "bun"],
  ["package-lock.json", "npm"],
  ["npm-shrinkwrap.json", "npm"],
] as const;
const PYTHON_FILES = [
  ["uv.lock", "uv"],
  ["poetry.lock", "poetry"],
  ["requirements.txt", "requirements"],
  ["pyproject.toml", "pyproject"],
] as const;
/** What goes into the workflow's shell commands must mean nothing to a shell or to YAML. */
const PLAIN = /^[\w@+:/.-]+(#[\w./-]+)?$/;

/** The top of the project's git checkout, where GitHub looks for workflows. Without one, the project's own folder. */
export function topOf(root: string): string {
  return foldersUp(root).find((folder) => existsSync(join(folder, ".git"))) ?? root;
}

export async function readManifest(folder: string): Promise<Manifest> {
  const text = await textOf(folder, "package.json");
  if (text === "") return {};
  return parseJsonFile(ManifestSchema, Buffer.from(text), `The file ${join(folder, "package.json")}`);
}

export function versionWanted({ dependencies, devDependencies }: Manifest, name: string): string | undefined {
  return devDependencies?.[name] ?? dependencies?.[name];
}

export async function workflowFacts(root: string, { drivers = [] }: Config): Promise<WorkflowFacts> {
  const top = topOf(root);
  const fromTop = (path: string): string => relative(top, path).replaceAll(sep, "/") || ".";
  const folders = top === root ? [root] : foldersUp(root);
  const runs = (program: RegExp): boolean => drivers.some(({ command }) => program.test(command));
  const facts: WorkflowFacts = {
    folder: fromTop(root),
    branches: await releaseBranches(root),
    build: (await readManifest(root)).scripts?.build !== undefined,
    python: runs(/\bpython[\d.]*\b|\.py\b/) ? pythonFacts(root, drivers, fromTop) : undefined,
    go: runs(/\bgo run\b/) && existsSync(join(root, "go.mod")),
  };
  for (const folder of folders) {
    const wanted = versionWanted(await readManifest(folder), "laneproof");
    if (wanted === undefined) continue;
    const { packages, lockFolder } = await packageManager(folders.slice(folders.indexOf(folder)), folder);
    return { ...facts, packages, lockFolder: fromTop(lockFolder), source: sourceOf(wanted, folder, fromTop) };
  }
  if (!existsSync(join(root, "package.json"))) return { ...facts, packages: "none", unlisted: true };
  const { packages, lockFolder } = await packageManager(folders, root);
  return { ...facts, packages, lockFolder: fromTop(lockFolder), unlisted: true };
}

/** From the list of packages that is nearest to the driver's file. */
function pythonFacts(
  root: string,
  drivers: NonNullable<Config["drivers"]>,
  fromTop: (path: string) => string,
): WorkflowFacts["python"] {
  const script = drivers.flatMap(({ command }) => wordsOf(command)).find((word) => word.endsWith(".py"));
  const folders = [...foldersUp(dirname(resolve(root, script ?? "driver.py"))), root];
  for (const folder of folders.filter((one) => !fromTop(one).startsWith(".."))) {
    const [, packages] = PYTHON_FILES.find(([file]) => existsSync(join(folder, file))) ?? [];
    if (packages) return { packages, folder: fromTop(folder) };
  }
  return { packages: "none" };
}

async function packageManager(
  folders: readonly string[],
  unlocked: string,
): Promise<{ packages: WorkflowFacts["packages"]; lockFolder: string }> {
  for (const lockFolder of folders) {
    const { packageManager: named = "" } = await readManifest(lockFolder);
    const locks = LOCK_FILES.filter(([file]) => existsSync(join(lockFolder, file)));
    const [, manager] = locks.find(([, name]) => named.startsWith(`${name}@`)) ?? locks[0] ?? [];
    if (manager === undefined) continue;
    const isModern = existsSync(join(lockFolder, ".yarnrc.yml")) || /^yarn@(?!1\.)/.test(named);
    return { packages: manager === "yarn" && !isModern ? "yarn-classic" : manager, lockFolder };
  }
  return { packages: "npm-unlocked", lockFolder: unlocked };
}

/** How a job with no checkout gets the laneproof that the project has. A path outside the repository gives no way. */
function sourceOf(
  wanted: string,
  folder: string,
  fromTop: (path: string) => string,
): WorkflowFacts["source"] {
  if (/^[\^~]?\d[\w.+-]*$/.test(wanted)) {
    const { version } = createRequire(new URL("../../../", import.meta.url))("laneproof/package.json") as {
      version: string;
    };
    return { spec: `laneproof@${version}` };
  }
  if (/^(git\+(https|ssh):|https:|github:|npm:)/.test(wanted))
    return PLAIN.test(wanted) ? { spec: wanted } : undefined;
  const tarball = fromTop(resolve(folder, wanted.replace(/^file:/, "")));
  return tarball.endsWith(".tgz") && !tarball.startsWith("../") && PLAIN.test(tarball)
    ? { tarball }
    : undefined;
}

async function releaseBranches(root: string): Promise<string[]> {
  const head = await git("-C", root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD");
  return head === undefined ? ["main", "master"] : [head.trim().replace(/^origin\//, "")];
}
