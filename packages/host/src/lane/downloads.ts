import { createHash } from "node:crypto";
import { EventEmitter } from "node:events";
import { constants, createReadStream } from "node:fs";
import { chmod, copyFile, open, realpath, rename, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, extname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { LaneproofError } from "@laneproof/core";
import type { DownloadEvent } from "../browser/target-watch.ts";
import { isInside } from "./uploads.ts";

export interface Download {
  readonly file: string;
  readonly bytes: number;
  readonly sha256: string;
}

interface DownloadsEvents {
  /** For clients. `completed` comes only once the file and their copies are in place. */
  event: [event: DownloadEvent];
  /** Clients name the temporary folders in which they expect the finished file. */
  finishing: [copyTo: (folder: string) => void];
  landed: [download: Download];
  refused: [];
}

/** A lane's download folder. Chromium writes each file under a random id, and it gets a safe name when it is whole. */
export class Downloads extends EventEmitter<DownloadsEvents> {
  readonly folder: string;
  /** Why policy lets nothing be downloaded now, if it does not. */
  barred: () => LaneproofError | undefined = () => undefined;
  readonly #declared: boolean;
  readonly #stateDir: string;
  readonly #names = new Map<string, string>();
  readonly #landing = new Set<Promise<void>>();

  constructor(options: { folder: string; allowed: boolean; stateDir: string }) {
    super();
    this.setMaxListeners(0);
    this.folder = options.folder;
    this.#declared = options.allowed;
    this.#stateDir = options.stateDir;
  }

  get allowed(): boolean {
    return this.#declared && this.barred() === undefined;
  }

  get underWay(): string[] {
    return [...this.#names.keys()];
  }

  isUnderWay(guid: string): boolean {
    return this.#names.has(guid);
  }

  observe(event: DownloadEvent): void {
    const { guid } = event.params;
    if (event.method === "Browser.downloadWillBegin") {
      this.#names.set(guid, event.params.suggestedFilename);
      if (!this.allowed) this.emit("refused");
    } else if (event.params.state !== "inProgress") {
      const name = this.#names.get(guid) ?? guid;
      this.#names.delete(guid);
      if (event.params.state === "completed") {
        const landing = this.#land(guid, name)
          .then(
            (filePath) => ({ ...event.params, filePath }),
            () => ({ ...event.params, state: "canceled" as const }),
          )
          .then((params) => void this.emit("event", { ...event, params }))
          .finally(() => this.#landing.delete(landing));
        this.#landing.add(landing);
        return;
      }
    }
    this.emit("event", event);
  }

  /** Resolves when every finished download has its name. */
  async settled(): Promise<void> {
    await Promise.all(this.#landing);
  }

  async #land(guid: string, suggested: string): Promise<string> {
    const arrived = join(this.folder, guid);
    if (!this.allowed) {
      await rm(arrived, { force: true });
      throw new Error("Policy took downloads away while this one was under way.");
    }
    await chmod(arrived, 0o600);
    const copies = new Set<string>();
    this.emit("finishing", (folder) => copies.add(folder));
    await Promise.allSettled([...copies].map((folder) => this.#copy(arrived, folder)));

    const hash = createHash("sha256");
    await pipeline(createReadStream(arrived), hash);
    const path = await this.#reserve(safeFileName(suggested));
    await rename(arrived, path);
    this.emit("landed", { file: basename(path), bytes: (await stat(path)).size, sha256: hash.digest("hex") });
    return path;
  }

  /** Playwright's `saveAs` reads the file, by its id, from the temporary folder that it named. */
  async #copy(arrived: string, folder: string): Promise<void> {
    const real = await realpath(folder);
    // The client may have another TMPDIR than the host, so Playwright's folder is also known by its name.
    const temporary =
      isInside(await realpath(tmpdir()), real) || basename(real).startsWith("playwright-artifacts-");
    if (!temporary || isInside(this.#stateDir, real)) return;
    await copyFile(
      arrived,
      join(real, basename(arrived)),
      constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE,
    );
  }

  async #reserve(name: string): Promise<string> {
    const extension = extname(name);
    for (let copy = 0; ; copy++) {
      const path = join(
        this.folder,
        copy === 0 ? name : `${basename(name, extension)} (${copy})${extension}`,
      );
      try {
        await (await open(path, "wx", 0o600)).close();
        return path;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      }
    }
  }
}

/** A name that is one plain, visible file on Linux, macOS and Windows, whatever the server suggested. */
export function safeFileName(suggested: string): string {
  const plain = suggested.replaceAll(/[\p{Cc}\p{Cf}/\\:*?"<>|]/gu, "_").replaceAll(/^[\s.]+|[\s.]+$/g, "");
  const extension = extname(plain).length <= 16 ? extname(plain) : "";
  const characters = Array.from(plain.slice(0, plain.length - extension.length));
  while (Buffer.byteLength(characters.join("")) > 180) characters.pop();
  const name = `${characters.join("") || "download"}${extension}`;
  return /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i.test(name) ? `_${name}` : name;
}
