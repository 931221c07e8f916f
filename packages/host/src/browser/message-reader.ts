import { exceededBound } from "@laneproof/core";
import { LIMITS } from "../runtime/limits.ts";

/** What the first and last bytes of an oversized message tell about it. */
export interface Oversized {
  readonly id: number | undefined;
  readonly method: string | undefined;
  readonly requestId: string | undefined;
  readonly sessionId: string | undefined;
}

interface Ends {
  readonly head: string;
  readonly tail: string;
}

const END_BYTES = 256;

/** Splits Chromium's output at its zero bytes. A page can make a message of any length, so of a long one only the ends are kept. */
export class MessageReader {
  readonly #whole: (bytes: Buffer) => void;
  readonly #oversized: (message: Oversized) => void;
  #pieces: Buffer[] = [];
  #length = 0;
  #ends: Ends | undefined;

  constructor(whole: (bytes: Buffer) => void, oversized: (message: Oversized) => void) {
    this.#whole = whole;
    this.#oversized = oversized;
  }

  read(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(0); end !== -1; end = chunk.indexOf(0, start)) {
      this.#add(chunk.subarray(start, end));
      start = end + 1;
      this.#finish();
    }
    if (start < chunk.length) this.#add(chunk.subarray(start));
  }

  #add(piece: Buffer): void {
    this.#pieces.push(piece);
    this.#length += piece.length;
    if (this.#length <= LIMITS.answerBytes) return;
    const { head = Buffer.concat(this.#pieces, END_BYTES).toString("latin1"), tail = "" } = this.#ends ?? {};
    const last = this.#pieces.slice(-END_BYTES).map((one) => one.subarray(-END_BYTES).toString("latin1"));
    this.#ends = { head, tail: (tail + last.join("")).slice(-END_BYTES) };
    this.#pieces = [];
  }

  #finish(): void {
    const [pieces, ends] = [this.#pieces, this.#ends];
    this.#pieces = [];
    this.#length = 0;
    this.#ends = undefined;
    if (ends) return this.#drop(ends);
    const bytes = (pieces.length === 1 && pieces[0]) || Buffer.concat(pieces);
    if (!exceededBound(bytes, { depth: Infinity, values: LIMITS.answerValues })) return this.#whole(bytes);
    this.#drop({
      head: bytes.toString("latin1", 0, END_BYTES),
      tail: bytes.subarray(-END_BYTES).toString("latin1"),
    });
  }

  #drop(ends: Ends): void {
    // Chromium writes the id or the method first, and the session last. A page's own quotes are escaped.
    const [, id, method, requestId] =
      /^\{"(?:id":(\d+)|method":"([\w.]+)"(?:,"params":\{"requestId":"([\w.-]+)")?)/.exec(ends.head) ?? [];
    const [, sessionId] = /,"sessionId":"(\w+)"\}$/.exec(ends.tail) ?? [];
    this.#oversized({ id: id === undefined ? undefined : Number(id), method, requestId, sessionId });
  }
}
