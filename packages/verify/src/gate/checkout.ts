import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { git } from "../files/git.ts";
import { isRunFileName } from "../format/file-names.ts";
import { MANIFEST_FILE, type Run } from "../format/manifest.ts";

export type Checkout = Pick<Run, "commit" | "dirty">;

/**
 * The commit of the working folder. The files of a run, in `out` or beside a manifest, do not make it dirty.
 * With `untracked: "no"`, only a change to a file that git knows does.
 */
export async function readCheckout(out: string, untracked: "all" | "no" = "all"): Promise<Checkout> {
  const [top, commit] = (await git("rev-parse", "--show-toplevel", "HEAD"))?.split("\n") ?? [];
  if (top === undefined || commit === undefined) return { commit: null, dirty: false };
  const status = await git("status", "--porcelain", "-z", `--untracked-files=${untracked}`, "--no-renames");
  const folder = await realpath(out).catch(() => undefined);
  const isOfARun = (path: string): boolean =>
    isRunFileName(basename(path)) &&
    (dirname(path) === folder || existsSync(join(dirname(path), MANIFEST_FILE)));
  const changed = status?.split("\0").filter(Boolean);
  return { commit, dirty: changed?.some((line) => !isOfARun(resolve(top, line.slice(3)))) ?? true };
}

/** The files of a commit below `folder`, from there. Undefined if git does not have that commit. */
export async function filesOfCommit(folder: string, commit: string): Promise<string[] | undefined> {
  return (await git("-C", folder, "ls-tree", "-r", "-z", "--name-only", commit))?.split("\0");
}
