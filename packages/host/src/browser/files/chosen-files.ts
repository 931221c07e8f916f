import { type BigIntStats, constants, createWriteStream } from "node:fs";
import { type FileHandle, link, lstat, mkdir, open, readlink, realpath, rm, utimes } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { LaneproofError, messageOf } from "@laneproof/core";
import { LIMITS } from "../../runtime/limits.ts";
import { digestOf } from "../../runtime/token.ts";

const FOLDER = "chosen-files";
/** macOS: fail if any part of the path is a symlink. Node has no name for it. */
const O_NOFOLLOW_ANY = 0x20_00_00_00;
/** The size that a folder or a hard link counts as. */
const ENTRY_BYTES = 4096;

/** A file or folder that a lane may read, as it was when that was checked. */
export interface CheckedFile {
  /** Its path in the upload, which begins with the name of what was chosen. */
  readonly name: string;
  readonly real: string;
  readonly stats: BigIntStats;
}

/** Removes what the lanes of a host that died have left. */
export function removeChosenFiles(stateDir: string): Promise<void> {
  return rm(join(stateDir, FOLDER), { recursive: true, force: true });
}

/**
 * Chromium opens an upload's path only when a page reads it, and by then that path may be a symlink to anything. So it is
 * given a hard link to the file that was checked, or else a copy, in a folder that only the host writes.
 */
export class ChosenFiles {
  readonly #folder: string;
  readonly #closing = new AbortController();
  /** Keyed by the files' identity, since one drag names its files in each of its events. */
  readonly #kept = new Map<string, Promise<string>>();
  #bytes = 0;

  constructor(stateDir: string, laneId: string) {
    this.#folder = join(stateDir, FOLDER, laneId);
  }

  /** Gives the path of the first of `files`, which holds the others. Throws if one is no longer what was checked. */
  keep(files: readonly CheckedFile[]): Promise<string> {
    this.#closing.signal.throwIfAborted();
    const facts = files.map(({ name, stats }) =>
      [name, stats.dev, stats.ino, stats.size, stats.mtimeNs].join("\0"),
    );
    const key = digestOf(facts.join("\0")).slice(0, 32);
    const kept = this.#kept.get(key) ?? this.#keepIn(key, files);
    this.#kept.set(key, kept);
    return kept;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#kept.values());
    await rm(this.#folder, { recursive: true, force: true, maxRetries: 5 });
  }

  async #keepIn(key: string, files: readonly CheckedFile[]): Promise<string> {
    const folder = join(this.#folder, key);
    let bytes = 0;
    const count = (more: number): void => {
      this.#closing.signal.throwIfAborted();
      if (this.#bytes + more > LIMITS.uploadBytes) throw tooMuch();
      [bytes, this.#bytes] = [bytes + more, this.#bytes + more];
    };
    try {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      for (const file of files) {
        count(ENTRY_BYTES);
        if (file.stats.isDirectory()) await mkdir(join(folder, file.name), 0o700);
        else await this.#linkOrCopy(file, join(folder, file.name), count);
      }
      return join(folder, files[0]?.name ?? "");
    } catch (cause) {
      await rm(folder, { recursive: true, force: true }).finally(() => this.#kept.delete(key));
      this.#bytes -= bytes;
      const { code } = cause as NodeJS.ErrnoException;
      if (code !== "ENOSPC" && code !== "EDQUOT") throw cause;
      const message = `The host has no room to keep this upload (${messageOf(cause)}). Ask the operator to free space in its state folder.`;
      throw new LaneproofError("STORE_FAILED", message, { cause });
    }
  }

  async #linkOrCopy({ real, stats }: CheckedFile, to: string, count: (bytes: number) => void): Promise<void> {
    const isChecked = ({ dev, ino }: BigIntStats): boolean => dev === stats.dev && ino === stats.ino;
    const noLinks = process.platform === "darwin" ? O_NOFOLLOW_ANY : 0;
    // Opening a FIFO would otherwise wait for a writer, for ever.
    const file = await open(real, constants.O_RDONLY | constants.O_NONBLOCK | noLinks);
    try {
      if (!isChecked(await file.stat({ bigint: true })) || !(await isAt(file, real)))
        throw new Error("The file was replaced after its check.");
      // A hard link cannot cross file systems, and Linux refuses one to another user's file.
      const linked = await link(real, to).then(
        () => lstat(to, { bigint: true }),
        () => undefined,
      );
      if (linked && isChecked(linked)) return;
      await rm(to, { force: true });
      const size = Number(stats.size);
      count(size);
      await pipeline(
        size === 0 ? [] : file.createReadStream({ autoClose: false, end: size - 1 }),
        createWriteStream(to, { flags: "wx", mode: 0o600 }),
        { signal: this.#closing.signal },
      );
      await utimes(to, stats.atime, stats.mtime);
    } finally {
      await file.close();
    }
  }
}

/** Whether an open file's path is still `real`, with no symlink in it. */
async function isAt({ fd }: FileHandle, real: string): Promise<boolean> {
  return (await (process.platform === "linux" ? readlink(`/proc/self/fd/${fd}`) : realpath(real))) === real;
}

function tooMuch(): LaneproofError {
  return new LaneproofError(
    "LIMIT",
    `A lane keeps at most ${LIMITS.uploadBytes / 2 ** 30} GiB of copies of the files that it has chosen. Use a new lane, or put the files on the state folder's file system.`,
  );
}
