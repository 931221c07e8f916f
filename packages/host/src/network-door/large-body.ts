import { createCipheriv, createDecipheriv, createHash, type Hash, randomBytes } from "node:crypto";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { join } from "node:path";
import { type LargeBody, READ_BODY_BYTES } from "@laneproof/core";

const MOST_HEAD_BYTES = 8192;

/**
 * A body that is too long for memory, kept until it has been judged whole. Its file is unlinked, and is encrypted with a key
 * that only this object has.
 */
export class SpooledBody {
  readonly #file: FileHandle;
  readonly #key = [randomBytes(32), randomBytes(16)] as const;
  readonly #cipher = createCipheriv("aes-256-ctr", ...this.#key);
  readonly #hash = createHash("sha256");
  readonly #outline: Outline | undefined;

  private constructor(file: FileHandle, boundary: string | undefined) {
    this.#file = file;
    this.#outline = boundary === undefined ? undefined : new Outline(boundary);
  }

  static async open(folder: string, boundary: string | undefined): Promise<SpooledBody> {
    const path = join(folder, `upload-${randomBytes(8).toString("hex")}`);
    const body = new SpooledBody(await open(path, "wx+", 0o600), boundary);
    await unlink(path);
    return body;
  }

  async add(chunk: Buffer): Promise<void> {
    this.#hash.update(chunk);
    this.#outline?.add(chunk);
    await this.#file.appendFile(this.#cipher.update(chunk));
  }

  end(): LargeBody {
    return { digest: this.#hash.digest("hex"), outline: this.#outline?.end() };
  }

  async *chunks(): AsyncIterable<Buffer> {
    const decipher = createDecipheriv("aes-256-ctr", ...this.#key);
    const stored = this.#file.createReadStream({ start: 0, autoClose: false, highWaterMark: 256 * 1024 });
    for await (const chunk of stored as AsyncIterable<Buffer>) yield decipher.update(chunk);
  }

  close(): Promise<void> {
    return this.#file.close();
  }
}

/** Summarizes a multipart body as it streams by, with each file replaced by its digest. It gives up past `READ_BODY_BYTES`. */
export class Outline {
  readonly #delimiter: Buffer;
  #kept: Buffer[] | undefined = [];
  #keptBytes = 0;
  /** A boundary counts only at the start of a line, and the first has no line before it. */
  #unsearched: Buffer = Buffer.from("\r\n");
  /** The start of the current part, until its headers are complete. */
  #head: Buffer | undefined = Buffer.alloc(0);
  #file: { hash: Hash; bytes: number } | undefined;

  constructor(boundary: string) {
    this.#delimiter = Buffer.from(`\r\n--${boundary}`, "latin1");
  }

  add(chunk: Buffer): void {
    if (this.#kept === undefined) return;
    let rest = Buffer.concat([this.#unsearched, chunk]);
    for (let at = rest.indexOf(this.#delimiter); at !== -1; at = rest.indexOf(this.#delimiter)) {
      this.#take(rest.subarray(0, at));
      this.#endPart();
      this.#keep(this.#delimiter);
      rest = rest.subarray(at + this.#delimiter.length);
    }
    const sure = Math.max(0, rest.length - this.#delimiter.length);
    this.#take(rest.subarray(0, sure));
    this.#unsearched = rest.subarray(sure);
  }

  end(): Buffer | undefined {
    this.#take(this.#unsearched);
    this.#endPart();
    return this.#kept && Buffer.concat(this.#kept).subarray("\r\n".length);
  }

  #take(bytes: Buffer): void {
    if (this.#file) {
      this.#file.hash.update(bytes);
      this.#file.bytes += bytes.length;
    } else if (this.#head === undefined) this.#keep(bytes);
    else {
      const start = (this.#head = Buffer.concat([this.#head, bytes]));
      const split = start.indexOf("\r\n\r\n");
      if (split === -1 && start.length < MOST_HEAD_BYTES) return;
      this.#head = undefined;
      if (split === -1 || !/; ?filename="/i.test(start.toString("latin1", 0, split)))
        return this.#keep(start);
      this.#keep(start.subarray(0, split));
      this.#file = { hash: createHash("sha256"), bytes: 0 };
      this.#take(start.subarray(split + 4));
    }
  }

  #endPart(): void {
    if (this.#head) this.#keep(this.#head);
    if (this.#file)
      this.#keep(
        Buffer.from(`\r\nContent-Length: ${this.#file.bytes}\r\n\r\n${this.#file.hash.digest("hex")}`),
      );
    this.#head = Buffer.alloc(0);
    this.#file = undefined;
  }

  #keep(bytes: Buffer): void {
    this.#keptBytes += bytes.length;
    // A copy, or a few bytes would keep their whole chunk alive.
    if (this.#keptBytes <= READ_BODY_BYTES) this.#kept?.push(Buffer.from(bytes));
    else this.#kept = undefined;
  }
}
