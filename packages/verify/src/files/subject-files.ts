import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, isAbsolute, join, relative, resolve, sep } from "node:path";
import { MOST_SUBJECT_FILES, type Subject } from "../format/subject.ts";
import { fileProblem, refuse } from "./read.ts";

const NOT_SOURCE = new Set([".git", "node_modules", "__pycache__", ".venv"]);

/** A path as a run records it. One outside the working folder would tell of the machine, so only its name is kept. */
export function recordedPath(file: string, from = "."): string {
  return pathInside(file, from) ?? basename(file);
}

function pathInside(file: string, from: string): string | undefined {
  const path = relative(from, file) || ".";
  return path.split(sep)[0] === ".." || isAbsolute(path) ? undefined : path.replaceAll(sep, "/");
}

export async function digestOfFile(file: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(file)) hash.update(chunk as Buffer);
  return `sha256:${hash.digest("hex")}`;
}

/** The digests of these files, and of the files in these folders. One outside the working folder is `../NAME`. */
export async function subjectFiles(paths: readonly string[]): Promise<Subject["files"]> {
  const digests = new Map<string, string>();
  const add = async (path: string): Promise<void> => {
    const found = await stat(path);
    if (found.isFile()) digests.set(resolve(path), await digestOfFile(path));
    if (!found.isDirectory()) return;
    for (const entry of await readdir(path, { withFileTypes: true })) {
      if (digests.size > MOST_SUBJECT_FILES) return;
      if (!NOT_SOURCE.has(entry.name) && !entry.isSymbolicLink()) await add(join(path, entry.name));
    }
  };
  for (const path of paths) {
    await add(path).catch((cause: unknown) =>
      refuse(`${path} is to be tested, but cannot be read: ${fileProblem(cause)}.`),
    );
    if (digests.size > MOST_SUBJECT_FILES)
      refuse(`With ${path}, the run would name over ${MOST_SUBJECT_FILES} files. Name fewer.`);
  }
  return [...digests]
    .map(([file, digest]) => ({ path: pathInside(file, ".") ?? `../${basename(file)}`, digest }))
    .toSorted((a, b) => (a.path < b.path ? -1 : 1));
}
