import { createCipheriv, createDecipheriv, createHmac, hash as hashOf, randomBytes } from "node:crypto";
import { type FileHandle, stat } from "node:fs/promises";
import { join } from "node:path";
import { type AuditEntry, type KeyCustody, LaneproofError } from "@laneproof/core";
import { readIfThere, writePrivateFile } from "../disk/private-files.ts";
import { skim } from "./skim.ts";

const LINE_PREFIX = "v1.";
const START_PREFIX = "start1.";
const START_WITH_GAPS_PREFIX = "start2.";
const GAP_PREFIX = "gap1.";
const MOST_START_BYTES = 256;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const HEAD_FORMAT = "laneproof/audit-head/v1";

/** The device whose log it is. */
export interface AuditDevice {
  readonly id: string;
  readonly custody: KeyCustody;
  key(purpose: "audit" | "audit-head"): Buffer;
}

/** Where a log ends. It is kept outside the log, because a truncated hash chain would still verify. */
export interface Head {
  readonly count: number;
  /** The length of all its lines, pruned ones too. */
  readonly bytes: number;
  /** The SHA-256 of the hash before it and the last line. */
  readonly hash: string;
}

/** What pruning took from between the entries that it kept. */
export interface Gaps {
  readonly entries: number;
  /** By how much that made the file shorter. */
  readonly bytes: number;
}

const NO_GAPS: Gaps = { entries: 0, bytes: 0 };

/** Where in the chain a log's file starts, after pruning. */
export interface Start {
  /** The head before the first entry that is kept. */
  readonly head: Head;
  /** The length of the file's start line. */
  readonly length: number;
  readonly gaps: Gaps;
  /** After the last gap, a head's `bytes`, less this, is its place in the file. */
  readonly shift: number;
}

/** One device's audit files, and the cryptography that links their lines. */
export class Chain {
  readonly logFile: string;
  readonly headFile: string;
  readonly start: Head;
  readonly unpruned: Start;
  readonly #key: Buffer;
  readonly #headKey: Buffer;

  constructor(stateDir: string, device: AuditDevice) {
    this.logFile = join(stateDir, "audit.log");
    this.headFile = join(stateDir, "audit.head");
    this.start = { count: 0, bytes: 0, hash: hashOf("sha256", device.id) };
    this.unpruned = { head: this.start, length: 0, gaps: NO_GAPS, shift: 0 };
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

  /** The text of each entry, unchecked, and "" for a line that is none. */
  skim(lines: readonly string[]): string[] {
    const sealed = lines.map((line) =>
      line.startsWith(LINE_PREFIX) ? line.slice(LINE_PREFIX.length, -1) : "",
    );
    return skim(this.#key, sealed);
  }

  after(head: Head, line: string): Head {
    const hash = hashOf("sha256", head.hash + line);
    return { count: head.count + 1, bytes: head.bytes + line.length, hash };
  }

  async hasLines(): Promise<boolean> {
    return ((await stat(this.logFile).catch(() => undefined))?.size ?? 0) > 0;
  }

  writeHead(head: Head): Promise<void> {
    return writePrivateFile(this.headFile, this.#serializeHead(head));
  }

  async readHead(): Promise<Head | undefined> {
    const text = (await readIfThere(this.headFile))?.toString();
    if (text === undefined) return undefined;
    try {
      const { count, bytes, hash } = JSON.parse(text) as Head;
      if (text === this.#serializeHead({ count, bytes, hash })) return { count, bytes, hash };
    } catch {
      // Text that is not JSON is as altered as any other.
    }
    throw this.broken(`${this.headFile} was altered`);
  }

  /** The first line of a log whose entries up to `head` are pruned. Its MAC is not a head's, so no old head can pass for it. */
  startLine({ count, bytes, hash }: Head, gaps: Gaps): string {
    const text =
      gaps.entries === 0
        ? `${START_PREFIX}${count}.${bytes}.${hash}`
        : `${START_WITH_GAPS_PREFIX}${count}.${bytes}.${hash}.${gaps.entries}.${gaps.bytes}`;
    return `${text}.${this.#mac(text)}\n`;
  }

  async readStart(file: FileHandle): Promise<Start> {
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(MOST_START_BYTES), position: 0 });
    const text = buffer.toString("latin1", 0, bytesRead);
    const hasGaps = text.startsWith(START_WITH_GAPS_PREFIX);
    if (!hasGaps && !text.startsWith(START_PREFIX)) return this.unpruned;
    const [, count, bytes, hash = "", gapEntries, gapBytes] = text.split(".");
    const head = { count: Number(count), bytes: Number(bytes), hash };
    const gaps = hasGaps ? { entries: Number(gapEntries), bytes: Number(gapBytes) } : NO_GAPS;
    const line = this.startLine(head, gaps);
    if (!text.startsWith(line)) throw this.broken("the line that says what was pruned was altered");
    return { head, length: line.length, gaps, shift: head.bytes - line.length + gaps.bytes };
  }

  /** Stands for the pruned entries between two heads. Its MAC covers both, so it fits in that one place only. */
  gapLine(before: Head, { count, bytes, hash }: Head): string {
    const text = `${GAP_PREFIX}${count}.${bytes}.${hash}`;
    return `${text}.${this.#mac(`${text} after ${before.hash}`)}\n`;
  }

  /** The head after a gap. Nothing if the line is not exactly one that was made to follow `before`. */
  acrossGap(before: Head, line: string): Head | undefined {
    if (!line.startsWith(GAP_PREFIX)) return undefined;
    const [, count, bytes, hash = ""] = line.split(".");
    const after = { count: Number(count), bytes: Number(bytes), hash };
    return line === this.gapLine(before, after) ? after : undefined;
  }

  broken(problem: string): LaneproofError {
    return new LaneproofError(
      "STORE_FAILED",
      `The audit log is not intact: ${problem}. Restore audit.log and audit.head from a backup, or move both away to begin a new log.`,
    );
  }

  #mac(text: string): string {
    return createHmac("sha256", this.#headKey).update(text).digest("hex");
  }

  #serializeHead({ count, bytes, hash }: Head): string {
    const mac = this.#mac(`${count} ${bytes} ${hash}`);
    return `${JSON.stringify({ format: HEAD_FORMAT, count, bytes, hash, mac })}\n`;
  }
}
