import { constants, createReadStream } from "node:fs";
import { lstat, open, readdir } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { LaneproofError, messageOf } from "@laneproof/core";

const PLAIN_WORDS: Readonly<Record<string, string>> = {
  EACCES: "permission is denied",
  EEXIST: "a file is already there",
  EISDIR: "it is a folder",
  ENOENT: "it does not exist",
  ENOSPC: "the disk is full",
  ENOTDIR: "a file stands where a folder should",
  EPERM: "permission is denied",
  EROFS: "the disk is read-only",
};

/** A file system's error in plain words. */
export function fileProblem(error: unknown): string {
  return PLAIN_WORDS[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
}

/** Throws `INVALID`. Inside a folder's inspection, `cause` becomes a problem of the file that is being checked. */
export function refuse(cause: string): never {
  throw new LaneproofError("INVALID", cause);
}

export async function listFolder(folder: string): Promise<Set<string>> {
  try {
    return new Set((await readdir(folder)).toSorted());
  } catch (cause) {
    const message = `Cannot read the folder ${folder}: ${fileProblem(cause)}. Give the folder that "laneproof prove" wrote.`;
    throw new LaneproofError("INVALID", message, { cause });
  }
}

/** Reads a file that somebody else may have made: never through a link, from a pipe, or past `mostBytes`. */
export async function readUntrusted(path: string, mostBytes: number): Promise<Buffer> {
  try {
    if (!(await lstat(path)).isFile()) throw new Error("it is a link, a folder or a device");
    // The flags hold even if the file is swapped after the `lstat`. Windows lacks both.
    const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      const { size } = await file.stat();
      if (size > mostBytes) throw new Error(`it is larger than ${mostBytes} bytes`);
      return await file.readFile();
    } finally {
      await file.close();
    }
  } catch (cause) {
    throw new LaneproofError("INVALID", `The file cannot be read: ${fileProblem(cause)}.`, { cause });
  }
}

/** Reads a file that a user named. It stops one byte past `mostBytes`, so a huge or endless one is refused at once. */
export async function readInputFile(path: string, what: string, mostBytes = 2 ** 20): Promise<Buffer> {
  const bytes = await buffer(createReadStream(path, { end: mostBytes })).catch((error: unknown) =>
    refuse(`${what} cannot be read: ${fileProblem(error)}. Check the path.`),
  );
  return bytes.length > mostBytes ? refuse(`${what} is over ${mostBytes} bytes: shorten it.`) : bytes;
}
