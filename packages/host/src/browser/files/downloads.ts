import { createHash } from "node:crypto";
import { EventEmitter } from "node:events";
import { constants, createReadStream } from "node:fs";
import { chmod, copyFile, open, realpath, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, extname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { LaneproofError, type LaneRecord } from "@laneproof/core";
import { replaceFile } from "@laneproof/store";
import { alreadyGone } from "../../runtime/deadline.ts";
import { isSameDisk, takeRoom } from "../../runtime/disk-space.ts";
import { LIMITS } from "../../runtime/limits.ts";
import type { DownloadEvent } from "../target-watch.ts";
import { nameWithoutToken, safeFileName } from "./download-name.ts";
import { onDisk, PARTIAL, roomForDownload, watchFolder, watchGrowth } from "./download-watch.ts";
import { isInside } from "./uploads.ts";

/** Each download begins, and then has one of the other states. */
export type DownloadChange = { readonly guid: string; readonly name: string } & (
  | { readonly state: "begun" }
  | { readonly state: "failed" }
  | { readonly state: "landed"; readonly bytes: number }
  | { readonly state: "refused"; readonly refusal: LaneproofError }
);

interface DownloadsEvents {
  changed: [change: DownloadChange];
  /** For clients. `completed` comes only once the file and their copies are in place. */
  event: [event: DownloadEvent];
  /** Clients name the temporary folders in which they expect the finished file. */
  finishing: [copyTo: (folder: string) => void];
  landed: [download: LaneRecord["downloads"][number]];
  refused: [refusal: LaneproofError];
  limited: [refusal: LaneproofError];
}

/** A download that the browser has begun and not ended. */
interface Transfer {
  /** Unset until the browser has announced it. */
  name?: string;
  /** The bytes received, or the total size if that is known. */
  bytes: number;
  refusal?: LaneproofError;
  cancel(): void;
  unwatch(): void;
}

type Progress = Extract<DownloadEvent, { method: "Browser.downloadProgress" }>;

/** A lane's download folder. Chromium writes each file under a random id, and it gets a safe name when it is whole. */
export class Downloads extends EventEmitter<DownloadsEvents> {
  readonly folder: string;
  readonly #policyAllows: () => boolean;
  readonly #declared: boolean;
  readonly #stateDir: string;
  readonly #transfers = new Map<string, Transfer>();
  readonly #landing = new Map<string, Promise<void>>();
  /** Totals of the completed downloads. */
  readonly #kept = { count: 0, bytes: 0 };
  #unwatchFolder: () => void = () => undefined;

  /** For a browser that has no lane: it refuses every download. */
  static none(folder = ""): Downloads {
    return new Downloads({ folder, stateDir: "", declared: false, policyAllows: () => false });
  }

  constructor(options: { folder: string; stateDir: string; declared: boolean; policyAllows: () => boolean }) {
    super();
    this.setMaxListeners(0);
    this.folder = options.folder;
    this.#declared = options.declared;
    this.#policyAllows = options.policyAllows;
    this.#stateDir = options.stateDir;
  }

  get allowed(): boolean {
    return this.#declared && this.#policyAllows();
  }

  get underWay(): string[] {
    return [...this.#transfers.keys()];
  }

  isUnderWay(guid: string): boolean {
    return this.#transfers.has(guid);
  }

  /** `cancel` makes the browser stop this download. */
  observe(event: DownloadEvent, cancel: () => void): void {
    const { guid } = event.params;
    if (event.method === "Browser.downloadWillBegin") {
      const name = nameWithoutToken(event.params);
      (this.#transfers.get(guid) ?? this.#begin(guid, cancel)).name = name;
      this.emit("changed", { guid, name: safeFileName(name), state: "begun" });
      if (!this.allowed) this.emit("refused", notAllowed());
      return void this.emit("event", event);
    }
    const transfer = this.#transfers.get(guid);
    if (transfer === undefined) return;
    const { state, receivedBytes, totalBytes } = event.params;
    transfer.bytes = Math.max(receivedBytes, totalBytes);
    if (state === "inProgress") {
      this.#limit(guid, transfer);
      if (transfer.refusal) transfer.cancel();
      return void this.emit("event", event);
    }
    // Also for one that was cancelled: the browser may have found the disk full before the host did.
    this.#limit(guid, transfer);
    this.#transfers.delete(guid);
    this.#landing.set(
      guid,
      this.#end(event, transfer).finally(() => this.#landing.delete(guid)),
    );
  }

  /** Chromium 156 emits no event for a download whose frame is gone when it starts. This applies the limits to those too. */
  watchUnannounced(cancel: (guid: string) => void): void {
    if (!this.#declared) return;
    this.#unwatchFolder = watchFolder(this.folder, (guid) => {
      const known = this.#transfers.get(guid);
      if (known?.name !== undefined || this.#landing.has(guid)) return;
      const file = onDisk(this.folder, guid);
      if (file === undefined) {
        known?.unwatch();
        return void this.#transfers.delete(guid);
      }
      const transfer = known ?? this.#begin(guid, () => cancel(guid));
      transfer.bytes = file.bytes;
      this.#limit(guid, transfer);
      if (!file.whole) return;
      transfer.unwatch();
      if (transfer.refusal) void this.#discard(guid, transfer);
    });
  }

  /** Call it once the lane's browser is gone and sends no more events. Complete files are kept, and the rest deleted. */
  async close(): Promise<void> {
    this.#unwatchFolder();
    const transfers = [...this.#transfers];
    this.#transfers.clear();
    for (const [guid, transfer] of transfers) {
      if (this.allowed && !transfer.refusal && onDisk(this.folder, guid)?.whole)
        await this.#land(guid, transfer).catch(alreadyGone);
      await this.#discard(guid, transfer);
    }
    await this.settled();
  }

  /** Resolves when every finished download has its name. */
  async settled(): Promise<void> {
    await Promise.all(this.#landing.values());
  }

  #begin(guid: string, cancel: () => void): Transfer {
    const transfer: Transfer = { bytes: 0, cancel, unwatch: () => undefined };
    this.#transfers.set(guid, transfer);
    if (!this.allowed) return transfer;
    transfer.unwatch = watchGrowth({
      guid,
      folder: this.folder,
      isRefused: () => transfer.refusal !== undefined,
      refuseForRoom: () => this.#refuse(transfer, noRoom()),
    });
    if (this.#kept.count + this.#transfers.size > LIMITS.downloads)
      this.#refuse(transfer, pastLimit(`${LIMITS.downloads} files`));
    return transfer;
  }

  #limit(guid: string, transfer: Transfer): void {
    if (!this.allowed || transfer.refusal) return;
    const wanted = [...this.#transfers.values()].reduce((sum, one) => sum + (one.refusal ? 0 : one.bytes), 0);
    if (this.#kept.bytes + wanted > LIMITS.downloadBytes)
      return this.#refuse(transfer, pastLimit(`${LIMITS.downloadBytes / 2 ** 30} GiB`));
    // Free space is read first, so that bytes written between the two readings are not counted twice.
    const room = roomForDownload(this.folder, transfer.bytes, guid);
    if (transfer.bytes - Math.min(transfer.bytes, onDisk(this.folder, guid)?.bytes ?? 0) > room)
      this.#refuse(transfer, noRoom());
  }

  #refuse(transfer: Transfer, refusal: LaneproofError): void {
    if (transfer.refusal) return;
    transfer.refusal = refusal;
    transfer.cancel();
    this.emit("limited", refusal);
  }

  async #end(event: Progress, transfer: Transfer): Promise<void> {
    const { guid, state } = event.params;
    // Policy may have taken downloads away while this one was under way.
    if (state === "completed" && this.allowed && !transfer.refusal) {
      transfer.unwatch();
      this.#count(1, transfer);
      const filePath = await this.#land(guid, transfer).catch(alreadyGone);
      if (filePath !== undefined)
        return void this.emit("event", { ...event, params: { ...event.params, filePath } });
      this.#count(-1, transfer);
    }
    // One that was only interrupted could otherwise go on later, unseen.
    if (this.allowed) transfer.cancel();
    const refusal = this.allowed ? transfer.refusal : notAllowed();
    const name = safeFileName(transfer.name ?? "");
    this.emit("changed", { guid, name, ...(refusal ? { state: "refused", refusal } : { state: "failed" }) });
    await this.#discard(guid, transfer);
    const { filePath: _none, ...params } = event.params;
    const reason = transfer.refusal && { reason: `${transfer.refusal.code}: ${transfer.refusal.message}` };
    this.emit("event", { ...event, params: { ...params, state: "canceled", ...reason } });
  }

  #count(sign: 1 | -1, { bytes }: Transfer): void {
    this.#kept.count += sign;
    this.#kept.bytes += sign * bytes;
  }

  async #discard(guid: string, transfer: Transfer): Promise<void> {
    // A spare context has no folder.
    const names = this.folder === "" ? [] : [guid, `${guid}${PARTIAL}`];
    await Promise.allSettled(names.map((name) => rm(join(this.folder, name), { force: true })));
    transfer.unwatch();
  }

  async #land(guid: string, transfer: Transfer): Promise<string | undefined> {
    const arrived = join(this.folder, guid);
    await chmod(arrived, 0o600);
    const copies = new Set<string>();
    this.emit("finishing", (folder) => copies.add(folder));
    const copied = await Promise.allSettled(
      [...copies].map((folder) => this.#copy(arrived, folder, transfer)),
    );
    if (transfer.refusal) {
      for (const copy of copied)
        if (copy.status === "fulfilled" && copy.value) await rm(copy.value, { force: true });
      return undefined;
    }

    const hash = createHash("sha256");
    await pipeline(createReadStream(arrived), hash);
    const path = await this.#reserve(safeFileName(transfer.name ?? ""));
    await replaceFile(arrived, path);
    const [file, bytes] = [basename(path), (await stat(path)).size];
    this.emit("landed", { file, bytes, sha256: hash.digest("hex") });
    this.emit("changed", { guid, name: file, state: "landed", bytes });
    return path;
  }

  /** Playwright's `saveAs` reads the file, by its id, from the temporary folder that it named. */
  async #copy(arrived: string, folder: string, transfer: Transfer): Promise<string | undefined> {
    const real = await realpath(folder);
    // The client may have another TMPDIR than the host, so Playwright's folder is also known by its name.
    const temporary =
      isInside(await realpath(tmpdir()), real) || basename(real).startsWith("playwright-artifacts-");
    if (!temporary || isInside(this.#stateDir, real)) return undefined;
    const giveBack = isSameDisk(real, this.folder)
      ? takeRoom("download", real, transfer.bytes)
      : () => undefined;
    if (giveBack === undefined) {
      this.#refuse(transfer, noRoom());
      return undefined;
    }
    const copy = join(real, basename(arrived));
    await copyFile(arrived, copy, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE).finally(giveBack);
    return copy;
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

function notAllowed(): LaneproofError {
  return new LaneproofError(
    "SCOPE_DENIED",
    "This lane does not download files. Ask the operator for a lane with downloads.",
  );
}

function pastLimit(most: string): LaneproofError {
  return new LaneproofError(
    "LIMIT",
    `A lane downloads at most ${most}. This download was cancelled. Open another lane for more.`,
  );
}

function noRoom(): LaneproofError {
  return new LaneproofError(
    "LIMIT",
    "This download was cancelled, because it would take the space that the host keeps free on its disk. Ask the operator to free space in the state folder.",
  );
}
