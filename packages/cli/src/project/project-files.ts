import { mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { decodeText } from "@laneproof/core";
import { git, readUntrusted } from "@laneproof/verify";

const NOT_THE_PROJECT = new Set([".git", "node_modules", ".venv", "venv", "__pycache__", "vendor", ".yarn"]);
const MOST_BYTES = 2 ** 20;

/** The files below `root` that git would commit, with forward slashes. Other people's packages are left out. */
export async function projectFiles(root: string): Promise<string[]> {
  const listed = await gitIn(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  const files = listed?.split("\0").filter(Boolean) ?? (await walk(root, ""));
  return [...new Set(files)]
    .filter((file) => !file.split("/").some((name) => NOT_THE_PROJECT.has(name)))
    .toSorted();
}

/** Outside a checkout, git is lent an empty repository, so that it still reads .gitignore. */
export async function gitIn(root: string, ...args: string[]): Promise<string | undefined> {
  if (await isInCheckout(root)) return git("-C", root, ...args);
  const lent = await mkdtemp(join(tmpdir(), "laneproof-git-"));
  try {
    await git("init", "--quiet", "--bare", lent);
    return await git("-C", root, `--git-dir=${lent}`, "--work-tree=.", ...args);
  } finally {
    await rm(lent, { recursive: true, force: true });
  }
}

export async function isInCheckout(root: string): Promise<boolean> {
  return (await git("-C", root, "rev-parse", "--show-toplevel")) !== undefined;
}

/** Enough of a file to tell what it is. It is empty for a link, a pipe, a huge file and one that cannot be read. */
export function textOf(root: string, file: string): Promise<string> {
  return readUntrusted(join(root, file), MOST_BYTES)
    .then((bytes) => decodeText(bytes, file))
    .catch(() => "");
}

async function walk(root: string, folder: string): Promise<string[]> {
  const files: string[] = [];
  for (const entry of await readdir(join(root, folder), { withFileTypes: true }).catch(() => [])) {
    const path = posix.join(folder, entry.name);
    if (entry.isFile()) files.push(path);
    else if (entry.isDirectory() && !NOT_THE_PROJECT.has(entry.name)) files.push(...(await walk(root, path)));
  }
  return files;
}
