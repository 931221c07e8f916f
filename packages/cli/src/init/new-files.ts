import { existsSync, lstatSync } from "node:fs";
import { appendFile, mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { LaneproofError } from "@laneproof/core";
import { writeKeyPair } from "@laneproof/reports";
import { fileProblem } from "@laneproof/verify";
import { gitIn, textOf } from "../project/project-files.ts";

const KEY_FOLDER = "laneproof-keys";
const NEW_KEY = `${KEY_FOLDER}/signing.key`;
/** The workflow of laneproof 0.2 had its user make this one. */
const EARLIER_KEY = "laneproof.key";

export interface FileState {
  readonly file: string;
  readonly state: "written" | "kept" | "extended";
}

export async function writeIfAbsent(file: string, text: string): Promise<FileState> {
  const state = await writing(file, async () => {
    await mkdir(dirname(file), { recursive: true });
    return writeFile(file, text, { flag: "wx" }).then(
      () => "written" as const,
      (error: NodeJS.ErrnoException) => (error.code === "EEXIST" ? ("kept" as const) : Promise.reject(error)),
    );
  });
  return { file, state };
}

/** Gives the public key's path in the project, after making a pair if the project has none. */
export async function ensureKey(root: string): Promise<{ key: string; files: FileState[] }> {
  const had = [NEW_KEY, EARLIER_KEY].find((key) => existsSync(join(root, `${key}.pub`)));
  if (had) return { key: `${had}.pub`, files: [{ file: join(root, `${had}.pub`), state: "kept" }] };
  // First, and in the key's own folder, where "npm publish" heeds it even if the project has an .npmignore.
  const ignore = await writeIfAbsent(join(root, KEY_FOLDER, ".gitignore"), "*\n!.gitignore\n!*.pub\n");
  await writeKeyPair(join(root, NEW_KEY));
  const made = [NEW_KEY, `${NEW_KEY}.pub`].map((key) => ({
    file: join(root, key),
    state: "written" as const,
  }));
  return { key: `${NEW_KEY}.pub`, files: [ignore, ...made] };
}

/** Has git ignore these folders, since a new file in the checkout is an uncommitted change to the gate. */
export async function ignoreFolders(root: string, folders: readonly string[]): Promise<FileState[]> {
  const text = await textOf(root, ".gitignore");
  const lines: string[] = [];
  for (const folder of folders) {
    // This machine's own list of what to ignore does not reach CI.
    const check = ["-c", "core.excludesFile=", "check-ignore", "--no-index", `${folder}/file`];
    const line = folder === "node_modules" ? folder : `${folder}/`;
    if (!text.split(/\r?\n/).includes(line) && (await gitIn(root, ...check)) === undefined) lines.push(line);
  }
  const file = join(root, ".gitignore");
  // Git does not read it through a link.
  if (lines.length === 0 || lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) return [];
  const state = existsSync(file) ? "extended" : "written";
  const end = text.includes("\r\n") ? "\r\n" : "\n";
  const gap = text === "" || text.endsWith("\n") ? "" : end;
  await writing(file, () => appendFile(file, `${gap}${lines.join(end)}${end}`));
  return [{ file, state }];
}

async function writing<Result>(file: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (cause) {
    const message = `Cannot write ${file}: ${fileProblem(cause)}. Mend that and run init again: it replaces nothing.`;
    throw new LaneproofError("INVALID", message, { cause });
  }
}
