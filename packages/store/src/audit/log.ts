import { constants } from "node:fs";
import { type FileHandle, open, stat, truncate } from "node:fs/promises";
import { type AuditEvent, LaneproofError } from "@laneproof/core";
import type { Device } from "../device.ts";
import { writePrivateFile } from "../private-files.ts";
import { Chain, type Head } from "./chain.ts";
import { linesFrom } from "./read.ts";

/** The part of a trace that a write needs. */
export interface Spans {
  span<Result>(
    name: string,
    attributes: Record<string, never>,
    work: (inner: Spans) => Promise<Result>,
  ): Promise<Result>;
}

const UNTRACED: Spans = { span: (_name, _attributes, work) => work(UNTRACED) };

/** A device's audit log: append-only, encrypted and hash-chained. Write the entry first, and act only then. */
export class AuditLog {
  readonly #chain: Chain;
  #head: Head;
  #writing: Promise<unknown> = Promise.resolve();

  private constructor(chain: Chain, head: Head) {
    this.#chain = chain;
    this.#head = head;
  }

  /** The caller must hold the folder's lock. It refuses a log that was shortened; `readAudit` checks all of it. */
  static async open(stateDir: string, device: Device): Promise<AuditLog> {
    const chain = new Chain(stateDir, device);
    const anchor = await chain.readHead();
    const size = (await stat(chain.logFile).catch(() => undefined))?.size ?? 0;
    if (anchor === undefined && size > 0) throw chain.broken(`${chain.headFile} is missing`);
    if (size < (anchor?.bytes ?? 0)) throw chain.broken("it was shortened");
    if (size === 0) {
      await writePrivateFile(chain.logFile, "");
      await chain.writeHead(chain.start);
    }
    const log = new AuditLog(chain, await recover(chain, anchor ?? chain.start));
    if (log.#head.count === 0) {
      const kind = device.isNew ? "device.created" : "audit.restarted";
      await log.append({ kind, by: "host", details: { device: device.id, keyCustody: device.custody } });
    }
    return log;
  }

  /** Resolves once the entry is on disk and anchored. If it rejects, do not do what it describes. */
  append(event: AuditEvent, trace: Spans = UNTRACED): Promise<void> {
    return trace.span("audit", {}, (inner) => {
      const written = this.#writing.then(() => this.#append(event, inner));
      this.#writing = written.catch(() => undefined);
      return written;
    });
  }

  /** Resolves when every entry so far has been written or has failed. */
  async settled(): Promise<void> {
    await this.#writing;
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
        await truncate(chain.logFile, head.bytes).catch(() => undefined);
      }
      throw new LaneproofError(
        "STORE_FAILED",
        'The audit log cannot be written, so this was not done. Ask the operator to check the disk, and to run "laneproof audit verify".',
        { cause },
      );
    } finally {
      await file?.close().catch(() => undefined);
    }
  }

  /** By its path each time, so that entries never go on into a file that has been deleted or cut. */
  async #openAtEnd(): Promise<FileHandle> {
    const file = await open(this.#chain.logFile, constants.O_WRONLY | constants.O_APPEND);
    if ((await file.stat()).size === this.#head.bytes) return file;
    await file.close();
    throw new Error("The audit log was changed by something else.");
  }
}

/** A crash can leave one line past the head. A whole one is kept, and a torn one is dropped. */
async function recover(chain: Chain, anchor: Head): Promise<Head> {
  let head = anchor;
  for await (const line of linesFrom(chain, anchor)) {
    if (chain.unseal(head, line) !== undefined) head = chain.after(head, line);
    else if (line.endsWith("\n")) throw chain.broken(`what follows line ${head.count} was not written by it`);
    else await truncate(chain.logFile, head.bytes);
  }
  if (head !== anchor) await chain.writeHead(head);
  return head;
}
