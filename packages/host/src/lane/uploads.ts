import { readdir, realpath, stat } from "node:fs/promises";
import { isAbsolute, join, relative, sep } from "node:path";
import { LaneproofError } from "@laneproof/core";

const MOST_FILES_IN_FOLDER = 10_000;

/** Whether `path` is `folder` or lies below it. Both must have had their links resolved. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** The folders from which a lane's browser may read host files. */
export class Uploads {
  /** Why policy lets no file be read now, if it does not. */
  barred: () => LaneproofError | undefined = () => undefined;
  readonly #folders: readonly string[];
  readonly #stateDir: string;
  readonly #downloadsDir: string;

  private constructor(folders: readonly string[], stateDir: string, downloadsDir: string) {
    this.#folders = folders;
    this.#stateDir = stateDir;
    this.#downloadsDir = downloadsDir;
  }

  static async declare(
    declared: readonly string[],
    own: { stateDir: string; downloadsDir: string },
  ): Promise<Uploads> {
    const folders = declared.map(async (folder, at) => {
      const real = isAbsolute(folder) ? await realpath(folder).catch(() => undefined) : undefined;
      if (real !== undefined && (await stat(real)).isDirectory()) return real;
      throw new LaneproofError(
        "INVALID",
        `"uploads[${at}]" is not valid: give the absolute path of a folder that exists.`,
      );
    });
    return new Uploads(await Promise.all(folders), own.stateDir, own.downloadsDir);
  }

  /** The real path that the browser may read for `path`, or nothing. A missing file looks like a forbidden one. */
  async resolve(path: string): Promise<string | undefined> {
    const refusal = this.barred();
    if (refusal) throw refusal;
    if (!isAbsolute(path)) return undefined;
    try {
      const real = await realpath(path);
      return (await this.#readable(real, new Set())) ? real : undefined;
    } catch {
      return undefined;
    }
  }

  /** A folder is readable only if all that it holds is, wherever its links lead. */
  async #readable(real: string, seen: Set<string>): Promise<boolean> {
    if (seen.has(real)) return true;
    if (seen.add(real).size > MOST_FILES_IN_FOLDER) return false;
    if (!this.#folders.some((folder) => isInside(folder, real))) return false;
    // The state folder has tokens and other lanes' files, even when a declared folder is above it.
    if (isInside(this.#stateDir, real) && !isInside(this.#downloadsDir, real)) return false;
    const entry = await stat(real);
    if (!entry.isDirectory()) return entry.isFile();
    for (const name of await readdir(real)) {
      if (!(await this.#readable(await realpath(join(real, name)), seen))) return false;
    }
    return true;
  }
}
