import { constants, readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { LaneproofError } from "@laneproof/core";
import { type CheckedFile, ChosenFiles } from "./chosen-files.ts";

const MOST_FILES_IN_FOLDER = 10_000;

/** Whether `path` is `folder` or lies below it. Both must have had their links resolved. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

interface Reader {
  readonly laneId: string;
  readonly stateDir: string;
  readonly downloadsDir: string;
  /** Whether the lane's agent runs as another OS user than the host. */
  readonly publicOnly: boolean;
  /** Policy's refusal of all uploads, if it has one now. */
  readonly barred: () => LaneproofError | undefined;
}

/** The folders from which a lane's browser may read host files. */
export class Uploads {
  readonly #folders: readonly string[];
  readonly #reader: Reader;
  readonly #chosen: ChosenFiles;

  private constructor(folders: readonly string[], reader: Reader, chosen?: ChosenFiles) {
    this.#folders = folders;
    this.#reader = reader;
    this.#chosen = chosen ?? new ChosenFiles(reader.stateDir, reader.laneId);
  }

  static async declare(declared: readonly string[], reader: Reader): Promise<Uploads> {
    const folders = declared.map(async (folder, at) => {
      const real = isAbsolute(folder) ? await realpath(folder).catch(() => undefined) : undefined;
      if (reader.publicOnly && (real === undefined || !(await mayRead(reader, real)))) throw notPublic();
      if (real !== undefined && (await stat(real)).isDirectory()) return real;
      throw new LaneproofError(
        "INVALID",
        `"uploads[${at}]" is not valid: give the absolute path of a folder that exists.`,
      );
    });
    return new Uploads(await Promise.all(folders), reader);
  }

  /** For a person, who may also give a page what the lane has downloaded. */
  async withDownloads(): Promise<Uploads> {
    const downloads = await realpath(this.#reader.downloadsDir).catch(() => []);
    return new Uploads(this.#folders.concat(downloads), this.#reader, this.#chosen);
  }

  /** Throws if policy bars uploads. */
  folders(): readonly string[] {
    const refusal = this.#reader.barred();
    if (refusal) throw refusal;
    return this.#folders;
  }

  /** The path at which the browser may read `path`, or nothing. A missing file looks like a forbidden one. */
  async resolve(path: string): Promise<string | undefined> {
    const refusal = this.#reader.barred();
    if (refusal) throw refusal;
    if (!isAbsolute(path)) return undefined;
    try {
      const real = await realpath(path);
      const found: CheckedFile[] = [];
      if (await this.#readable(real, basename(real), [], found)) return await this.#chosen.keep(found);
    } catch (error) {
      if (error instanceof LaneproofError) throw error;
    }
    if (this.#reader.publicOnly) throw notPublic();
    return undefined;
  }

  /** Whether `resolve` would give a path. It links and copies nothing. */
  async allows(path: string): Promise<boolean> {
    const real = isAbsolute(path) ? await realpath(path).catch(() => undefined) : undefined;
    return real !== undefined && this.#readable(real, basename(real), [], []).catch(() => false);
  }

  close(): Promise<void> {
    return this.#chosen.close();
  }

  /** A folder is readable only if all that it holds is, wherever its symlinks lead. `above` detects cycles. */
  async #readable(
    real: string,
    name: string,
    above: readonly string[],
    found: CheckedFile[],
  ): Promise<boolean> {
    const { stateDir, downloadsDir } = this.#reader;
    if (above.includes(real)) return true;
    if (!this.#folders.some((folder) => isInside(folder, real))) return false;
    // The state folder has tokens and other lanes' files, even when a declared folder is above it.
    if (isInside(stateDir, real) && !isInside(downloadsDir, real)) return false;
    const stats = await stat(real, { bigint: true });
    if (found.push({ name, real, stats }) > MOST_FILES_IN_FOLDER) return false;
    if (!(await mayRead(this.#reader, real, Number(stats.mode)))) return false;
    if (!stats.isDirectory()) return stats.isFile();
    for (const entry of await readdir(real)) {
      const inner = await realpath(join(real, entry));
      if (!(await this.#readable(inner, join(name, entry), [...above, real], found))) return false;
    }
    return true;
  }
}

/** Whether the permission bits of a path, and of the folders above it, let the lane's user read it. */
async function mayRead({ publicOnly, downloadsDir }: Reader, real: string, mode?: number): Promise<boolean> {
  if (!publicOnly || isInside(downloadsDir, real)) return true;
  // On Windows a mode says nothing of other users.
  if (process.platform === "win32" || !((mode ?? (await stat(real)).mode) & constants.S_IROTH)) return false;
  for (let path = real; path !== dirname(path); path = dirname(path))
    if (!((await stat(dirname(path))).mode & constants.S_IXOTH)) return false;
  return true;
}

function notPublic(): LaneproofError {
  return new LaneproofError(
    "SCOPE_DENIED",
    "This actor runs as another user than the host, so it uploads only what every user may read, from its upload folders. Give a path there that exists, and open it to all (chmod -R a+rX).",
  );
}
