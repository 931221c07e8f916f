import { constants } from "node:fs";
import { type FileHandle, open, stat, truncate } from "node:fs/promises";
import { type AuditEvent, type AuditPage, LaneproofError } from "@laneproof/core";
import { isNoSpace, NoSpaceRetry } from "../disk/no-space.ts";
import { removeTemporaryFiles, writePrivateFile } from "../disk/private-files.ts";
import { SerialQueue } from "../disk/serial-queue.ts";
import { type AuditDevice, Chain, type Head, type Start } from "./chain.ts";
import { type AuditKeep, planPruning, type Pruning, surplusOf } from "./pruning.ts";
import { linesFrom, openLog } from "./read.ts";
import { type AuditQuery, AuditSearch, type Snapshot } from "./search.ts";

/** The part of a trace that a write needs. */
export interface Spans {
  span<Result>(
    name: string,
    attributes: Record<string, never>,
    work: (inner: Spans) => Promise<Result>,
  ): Promise<Result>;
}

/** Pruning copies the log, so it waits until the log is this much past what is to be kept. */
const SLACK = 1.1;

const UNTRACED: Spans = { span: (_name, _attributes, work) => work(UNTRACED) };

/** A device's audit log: encrypted and hash-chained, and only retention shortens it. Write the entry first, and act only then. */
export class AuditLog {
  readonly #chain: Chain;
  readonly #retry = new NoSpaceRetry();
  #head: Head;
  #start: Start;
  readonly #writes = new SerialQueue();
  readonly #search: AuditSearch;
  readonly #searches = new SerialQueue();

  private constructor(chain: Chain, start: Start, head: Head) {
    this.#chain = chain;
    this.#start = start;
    this.#head = head;
    this.#search = new AuditSearch(chain);
  }

  /** The caller must hold the folder's lock. It refuses a log that was shortened; `readAudit` checks all of it. */
  static async open(stateDir: string, device: AuditDevice): Promise<AuditLog> {
    const chain = new Chain(stateDir, device);
    const anchor = await chain.readHead();
    const size = (await stat(chain.logFile).catch(() => undefined))?.size ?? 0;
    if (anchor === undefined && size > 0) throw chain.broken(`${chain.headFile} is missing`);
    const start = size === 0 ? chain.unpruned : await startOf(chain);
    if (size + start.shift < (anchor?.bytes ?? 0)) throw chain.broken("it was shortened");
    if (start.head.count > (anchor?.count ?? 0)) throw chain.broken(`${chain.headFile} is older than it`);
    await removeTemporaryFiles(chain.logFile);
    if (size === 0) {
      await writePrivateFile(chain.logFile, "");
      await chain.writeHead(chain.start);
    }
    const log = new AuditLog(chain, start, await recover(chain, start, anchor ?? chain.start));
    if (log.#head.count === 0) {
      const kind = anchor?.count === 0 ? "device.created" : "audit.restarted";
      await log.append({ kind, by: "host", details: { device: device.id, keyCustody: device.custody } });
    }
    return log;
  }

  /** Resolves once the entry is on disk and anchored. If it rejects, do not do what it describes. */
  append(event: AuditEvent, trace: Spans = UNTRACED): Promise<void> {
    return trace.span("audit", {}, (inner) =>
      this.#writes.run(() => this.#retry.write(() => this.#append(event, inner))),
    );
  }

  /** Checks the whole log, and gives a page of it. Searches take turns, and no write waits for one. */
  search(query: AuditQuery, abandoned?: AbortSignal): Promise<AuditPage> {
    return this.#searches.run(async () => {
      abandoned?.throwIfAborted();
      const log = await this.#writes.run(() => this.#snapshot());
      return this.#search.page(log, query).finally(() => log.file.close());
    });
  }

  /** The position of the latest entry. */
  get position(): number {
    return this.#head.count;
  }

  /** Drops the entries that are too old or too many, and says in the log that it did. Do not call it twice at once. */
  async prune(keep: AuditKeep): Promise<void> {
    const [chain, start, { count }] = [this.#chain, this.#start, this.#head];
    const tooMany = count - start.head.count - start.gaps.entries > keep.entries * SLACK;
    const surplus = tooMany ? await surplusOf(chain, count, keep) : new Set<number>();
    const expired = Math.min(keep.expiredThrough, count);
    if (surplus.size === 0 && expired <= start.head.count) return;
    const through = surplus.size > 0 ? count : expired;
    const pruning = await planPruning(chain, start, through, (at) => at <= expired || surplus.has(at));
    if (pruning === undefined) return;
    const { last, dropped } = pruning;
    const details = { through: last.count, hash: last.hash, dropped };
    await this.append({ kind: "audit.pruned", by: "host", details });
    await this.#writes.run(() => this.#replace(pruning));
  }

  /** Resolves when every entry so far has been written or has failed. */
  async settled(): Promise<void> {
    await this.#writes.idle;
  }

  async #snapshot(): Promise<Snapshot> {
    const [chain, head] = [this.#chain, this.#head];
    if ((await chain.readHead())?.hash !== head.hash)
      throw chain.broken(`${chain.headFile} is missing, or is not the one that this host wrote last`);
    const file = await openLog(chain);
    return { file, size: (await file.stat()).size, head };
  }

  /** One rename, and the head stays as it is. So a crash leaves the old log or the new, and either is whole. */
  async #replace(pruning: Pruning): Promise<void> {
    const chain = this.#chain;
    try {
      await writePrivateFile(chain.logFile, pruning.content());
    } finally {
      this.#start = await startOf(chain);
    }
  }

  async #append(event: AuditEvent, trace: Spans): Promise<void> {
    const [chain, head] = [this.#chain, this.#head];
    const stage = <Result>(name: string, work: () => Promise<Result> | Result): Promise<Result> =>
      trace.span(`audit.${name}`, {}, async () => work());
    let file: FileHandle | undefined;
    try {
      const plaintext = await stage("serialization", () =>
        Buffer.from(JSON.stringify({ position: head.count + 1, at: new Date().toISOString(), ...event })),
      );
      const line = await stage("encryption", () => chain.seal(head, plaintext));
      plaintext.fill(0);
      await stage("write", async () => {
        file = await this.#openAtEnd();
        await file.appendFile(line);
      });
      await stage("fsync", () => file?.sync());
      const next = chain.after(head, line);
      await stage("commit", () => chain.writeHead(next));
      this.#head = next;
    } catch (cause) {
      // What is not committed is not done, so it must not stay in the log either.
      if (file !== undefined) {
        await chain.writeHead(head).catch(() => undefined);
        await truncate(chain.logFile, head.bytes - this.#start.shift).catch(() => undefined);
      }
      throw new LaneproofError(
        "STORE_FAILED",
        isNoSpace(cause)
          ? "The host's disk is full. The audit log cannot be written, so this was not done. Ask the operator to free space there."
          : 'The audit log cannot be written, so this was not done. Ask the operator to check the disk, and to run "laneproof audit verify".',
        { cause },
      );
    } finally {
      await file?.close().catch(() => undefined);
    }
  }

  /** By its path each time, so that entries never go on into a file that has been deleted or cut. */
  async #openAtEnd(): Promise<FileHandle> {
    const file = await open(this.#chain.logFile, constants.O_WRONLY | constants.O_APPEND);
    if ((await file.stat()).size === this.#head.bytes - this.#start.shift) return file;
    await file.close();
    throw new Error("The audit log was changed by something else.");
  }
}

async function startOf(chain: Chain): Promise<Start> {
  const file = await openLog(chain);
  return chain.readStart(file).finally(() => file.close());
}

/** A crash can leave one line past the head. A whole one is kept, and a torn one is dropped. */
async function recover(chain: Chain, { shift }: Start, anchor: Head): Promise<Head> {
  let head = anchor;
  const file = await openLog(chain);
  try {
    for await (const line of linesFrom(chain, file, anchor.bytes - shift)) {
      if (chain.unseal(head, line) !== undefined) head = chain.after(head, line);
      else if (line.endsWith("\n"))
        throw chain.broken(`what follows line ${head.count} was not written by it`);
      else await truncate(chain.logFile, head.bytes - shift);
    }
  } finally {
    await file.close();
  }
  if (head !== anchor) await chain.writeHead(head);
  return head;
}
