import { createCipheriv, createDecipheriv, createHash, createHmac, randomBytes } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import { join } from "node:path";
import { type AuditEntry, LaneproofError } from "@laneproof/core";
import type { Device } from "../device.ts";
import { readIfThere, writePrivateFile } from "../private-files.ts";

const LINE_PREFIX = "v1.";
const START_PREFIX = "start1.";
const MOST_START_BYTES = 256;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const HEAD_FORMAT = "laneproof/audit-head/v1";

/** Where a log ends. It is kept outside the log, because a chain that is cut short is still a chain. */
export interface Head {
  readonly count: number;
  /** Of all its lines, pruned ones too. */
  readonly bytes: number;
  /** The SHA-256 of the hash before it and the last line. */
  readonly hash: string;
}

/** Where a log's file takes up the chain. */
export interface Start {
  /** The head after the last line that was pruned. */
  readonly head: Head;
  /** A head's `bytes`, less this, is its place in the file. */
  readonly shift: number;
}

/** One device's audit files, and the cryptography that links their lines. */
export class Chain {
  readonly logFile: string;
  readonly headFile: string;
  readonly start: Head;
  readonly #key: Buffer;
  readonly #headKey: Buffer;

  constructor(stateDir: string, device: Device) {
    this.logFile = join(stateDir, "audit.log");
    this.headFile = join(stateDir, "audit.head");
    this.start = { count: 0, bytes: 0, hash: createHash("sha256").update(device.id).digest("hex") };
    this.#key = device.key("audit");
    this.#headKey = device.key("audit-head");
  }

  /** The line that follows `head`, with its line break. It decrypts in that one place only. */
  seal(head: Head, plaintext: Buffer): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.#key, nonce).setAAD(Buffer.from(head.hash));
    const sealed = Buffer.concat([nonce, cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]);
    return `${LINE_PREFIX}${sealed.toString("base64url")}\n`;
  }

  /** Nothing if the line is not exactly one that was sealed to follow `head`. */
  unseal(head: Head, line: string): AuditEntry | undefined {
    const sealed = Buffer.from(line.slice(LINE_PREFIX.length), "base64url");
    if (line !== `${LINE_PREFIX}${sealed.toString("base64url")}\n`) return undefined;
    try {
      const nonce = sealed.subarray(0, NONCE_BYTES);
      const decipher = createDecipheriv("aes-256-gcm", this.#key, nonce, { authTagLength: TAG_BYTES });
      decipher.setAAD(Buffer.from(head.hash)).setAuthTag(sealed.subarray(-TAG_BYTES));
      const text = Buffer.concat([
        decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)),
        decipher.final(),
      ]);
      return JSON.parse(text.toString()) as AuditEntry;
    } catch {
      return undefined;
    }
  }

  after(head: Head, line: string): Head {
    const hash = createHash("sha256").update(head.hash).update(line).digest("hex");
    return { count: head.count + 1, bytes: head.bytes + line.length, hash };
  }

  writeHead(head: Head): Promise<void> {
    return writePrivateFile(this.headFile, this.#spell(head));
  }

  async readHead(): Promise<Head | undefined> {
    const text = (await readIfThere(this.headFile))?.toString();
    if (text === undefined) return undefined;
    try {
      const { count, bytes, hash } = JSON.parse(text) as Head;
      if (text === this.#spell({ count, bytes, hash })) return { count, bytes, hash };
    } catch {
      // Text that is not JSON is as altered as any other.
    }
    throw this.broken(`${this.headFile} was altered`);
  }

  /** The first line of a log whose entries up to `head` are pruned. Its MAC is not a head's, so no old head can pass for it. */
  startLine({ count, bytes, hash }: Head): string {
    const text = `${START_PREFIX}${count}.${bytes}.${hash}`;
    return `${text}.${createHmac("sha256", this.#headKey).update(text).digest("hex")}\n`;
  }

  async readStart(file: FileHandle): Promise<Start> {
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(MOST_START_BYTES), position: 0 });
    const text = buffer.toString("latin1", 0, bytesRead);
    if (!text.startsWith(START_PREFIX)) return { head: this.start, shift: 0 };
    const [, count, bytes, hash = ""] = text.split(".");
    const head = { count: Number(count), bytes: Number(bytes), hash };
    const line = this.startLine(head);
    if (!text.startsWith(line)) throw this.broken("the line that says what was pruned was altered");
    return { head, shift: head.bytes - line.length };
  }

  broken(problem: string): LaneproofError {
    return new LaneproofError(
      "STORE_FAILED",
      `The audit log is not intact: ${problem}. Restore audit.log and audit.head from a backup, or move both away to begin a new log.`,
    );
  }

  #spell({ count, bytes, hash }: Head): string {
    const mac = createHmac("sha256", this.#headKey).update(`${count} ${bytes} ${hash}`).digest("hex");
    return `${JSON.stringify({ format: HEAD_FORMAT, count, bytes, hash, mac })}\n`;
  }
}
