import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { constants, type Stats } from "node:fs";
import { lstat, open } from "node:fs/promises";
import {
  NO_COLLECTIONS,
  LaneproofError,
  parseShape,
  type CollectionSet,
  CollectionSetSchema,
} from "@laneproof/core";
import { removeTemporaryFiles, writePrivateFile } from "../disk/private-files.ts";
import { SerialQueue } from "../disk/serial-queue.ts";

/** The file is this line, a 12-byte nonce, the ciphertext of a `CollectionSet` as JSON, and a 16-byte tag. */
const HEADER = Buffer.from("laneproof/collections/v1\n");
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const MOST_BYTES = 32 * 1024 * 1024;

/** A device's collections, in one AES-256-GCM file. Whatever is wrong with the file, it is left as it was found. */
export class CollectionFile {
  readonly #path: string;
  readonly #key: Buffer;
  /** Authenticated with the content, so that another device refuses the file even if it has the key. */
  readonly #binding: Buffer;
  readonly #turns = new SerialQueue();

  constructor(options: { path: string; key: Buffer; device: string }) {
    this.#path = options.path;
    this.#key = options.key;
    this.#binding = Buffer.concat([HEADER, Buffer.from(options.device)]);
  }

  read(): Promise<CollectionSet> {
    return this.#turns.run(() => this.#read());
  }

  /** Reads, changes and replaces the file, with no other change in between. Nothing is written if `change` throws. */
  update<Result extends { collectionSet: CollectionSet }>(
    change: (collectionSet: CollectionSet) => Result | Promise<Result>,
  ): Promise<Result> {
    return this.#turns.run(async () => {
      const before = await this.#read();
      const result = await change(before);
      if (result.collectionSet !== before) await this.#write(result.collectionSet);
      return result;
    });
  }

  async #read(): Promise<CollectionSet> {
    const sealed = await this.#readSealed().catch((cause: unknown) => {
      throw cause instanceof LaneproofError ? cause : unusable("cannot be read", cause);
    });
    if (sealed === undefined) return NO_COLLECTIONS;
    if (!sealed.subarray(0, HEADER.length).equals(HEADER))
      throw unusable("is damaged, or is from a newer laneproof");

    let plain: Buffer | undefined;
    try {
      const body = HEADER.length + NONCE_BYTES;
      const decipher = createDecipheriv("aes-256-gcm", this.#key, sealed.subarray(HEADER.length, body), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(this.#binding).setAuthTag(sealed.subarray(-TAG_BYTES));
      plain = decipher.update(sealed.subarray(body, -TAG_BYTES));
      decipher.final();
      return parseShape(CollectionSetSchema, JSON.parse(plain.toString()), "The file");
    } catch {
      // No cause is kept: a parser's error would quote the plaintext.
      throw unusable("is damaged, or is another device's");
    } finally {
      plain?.fill(0);
    }
  }

  async #readSealed(): Promise<Buffer | undefined> {
    const named = await lstat(this.#path).catch((error: unknown) => {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
      throw error;
    });
    if (named === undefined) return undefined;
    requirePlainFile(named);
    // The name may have been given to something else since, so what was opened is checked as well.
    const file = await open(this.#path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      const opened = await file.stat();
      requirePlainFile(opened);
      if (opened.ino !== named.ino) throw unusable("was replaced while it was being opened");
      return await file.readFile();
    } finally {
      await file.close();
    }
  }

  async #write(collectionSet: CollectionSet): Promise<void> {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.#key, nonce).setAAD(this.#binding);
    const plain = new TextEncoder().encode(
      JSON.stringify(parseShape(CollectionSetSchema, collectionSet, "The collections")),
    );
    const sealed = Buffer.concat([HEADER, nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
    plain.fill(0);
    try {
      await removeTemporaryFiles(this.#path);
      await writePrivateFile(this.#path, sealed);
    } catch (cause) {
      throw new LaneproofError(
        "STORE_FAILED",
        "The collections could not be written. Ask the operator to check the disk, then look at sessions_list.",
        { cause },
      );
    }
  }
}

function requirePlainFile(entry: Stats): void {
  if (entry.isSymbolicLink()) throw unusable("is a symbolic link");
  if (!entry.isFile()) throw unusable("is not a regular file");
  if (entry.nlink !== 1) throw unusable("has another hard link");
  if (entry.size > MOST_BYTES) throw unusable("is too large");
}

function unusable(problem: string, cause?: unknown): LaneproofError {
  const message = `The collection file ${problem}, and was left as it is. Ask the operator to restore collections.enc in the state folder, or to move it away.`;
  return new LaneproofError("STORE_FAILED", message, { cause });
}
