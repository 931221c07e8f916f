import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { chmod, mkdir, open, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { replaceFile } from "./replace-file.ts";

/** Makes a folder of the host's own, or narrows one that exists, so that only this user can enter it. */
export async function makePrivateFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: 0o700 });
  await chmod(path, 0o700);
}

/** Replaces a file in one step, with mode 0600. A reader sees the old text or the new, never a part. */
export async function writePrivateFile(
  path: string,
  content: string | Uint8Array | AsyncIterable<string | Uint8Array>,
): Promise<void> {
  const temporary = `${path}.${randomBytes(6).toString("hex")}.tmp`;
  try {
    const file = await open(temporary, "wx", 0o600);
    try {
      await writeFile(file, content);
      await file.sync();
    } finally {
      await file.close();
    }
    await replaceFile(temporary, path);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
  await syncFolder(dirname(path));
}

/** Writes over a file that is at least as long, which takes no new space on most disks. It has no sync, and never throws. */
export function overwriteInPlace(path: string, content: string): void {
  try {
    writeFileSync(path, content, { flag: "r+" });
  } catch {
    // Callers keep in such a file only what they can do without.
  }
}

/** Removes what `writePrivateFile` left of `path` when its process was killed. No write may be under way. */
export async function removeTemporaryFiles(path: string): Promise<void> {
  const leftovers = (await readdir(dirname(path))).filter(
    (name) => name.replace(/\.[0-9a-f]{12}\.tmp$/, "*") === `${basename(path)}*`,
  );
  await Promise.all(leftovers.map((name) => rm(join(dirname(path), name), { force: true })));
}

/** A rename survives a power cut only once its folder is on disk. Windows cannot open a folder, and needs no such step. */
async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const folder = await open(path, "r");
  await folder.sync().finally(() => folder.close());
}

/** A file's bytes, or nothing if it does not exist. Any other failure is thrown. */
export async function readIfThere(path: string): Promise<Buffer | undefined> {
  try {
    return await readFile(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}
