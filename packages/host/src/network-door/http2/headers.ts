import hpack, { type Decoder } from "hpack.js";
import {
  conflictIn,
  CONTROL_BYTE,
  type HeaderLines,
  isHeaderName,
  MAX_HEADER_BYTES,
  trimmed,
} from "../../http/headers.ts";
import { BadAnswer } from "../connection/server-connection.ts";

/** As much as Chromium offers. */
export const TABLE_BYTES = 64 * 1024;
/** What a field counts beside its name and value (RFC 9113, 6.5.2). */
const FIELD_BYTES = 32;
/** An entry's kind is told by the place of its first bit that is set. With none of these four it is a plain literal. */
const KINDS = ["indexed", "remembered", "resize", "sensitive"] as const;
const NO_BYTES = Buffer.alloc(0);

/** Decodes one connection's header blocks (RFC 7541). It must be given every block, in order. */
export class HeaderDecoder {
  readonly #table = hpack.table.create({ maxSize: TABLE_BYTES });
  readonly #input = hpack.decoder.create();

  constructor() {
    // For an empty value hpack.js calls `new Buffer`, of which Node warns on the terminal.
    const { buffer } = this.#input;
    const take = buffer.take.bind(buffer);
    buffer.take = (bytes) => (bytes === 0 ? NO_BYTES : take(bytes));
  }

  /** Every field as sent, one character for each byte. After an error the decoder is of no more use. */
  decode(block: Buffer): HeaderLines {
    const [input, fields] = [this.#input, [] as [string, string][]];
    if (block.length > 0) input.push(block);
    try {
      for (let resized = 0; !input.isEmpty();) {
        const kind = KINDS.find(() => input.decodeBit() === 1);
        if (kind === "indexed") {
          const { name, value } = this.#table.lookup(input.decodeInt());
          fields.push([name, value]);
        } else if (kind === "remembered") {
          const [name, value] = this.#literal();
          this.#table.add(name, value, name.length, value.length);
          fields.push([name, value]);
        } else if (kind === "resize") {
          if (fields.length > 0 || ++resized > 2) throw new Error("a misplaced change of the table's size");
          this.#table.updateSize(input.decodeInt());
        } else {
          fields.push(this.#literal());
        }
      }
    } catch (cause) {
      throw new BadAnswer("its HTTP/2 headers cannot be decompressed", { cause });
    }
    return fields;
  }

  #literal(): [string, string] {
    const index = this.#input.decodeInt();
    return [index === 0 ? textFrom(this.#input) : this.#table.lookup(index).name, textFrom(this.#input)];
  }
}

/** Throws for what Chromium 156 refuses in any header block, trailers too. */
export function checkFields(fields: HeaderLines): void {
  const bytes = fields.reduce((sum, [name, value]) => sum + name.length + value.length + FIELD_BYTES, 0);
  if (bytes > MAX_HEADER_BYTES) throw new BadAnswer(`its headers are over ${MAX_HEADER_BYTES / 1024} KiB`);
  let regular = false;
  for (const [name, value] of fields) {
    const pseudo = name.startsWith(":");
    if (pseudo && regular) throw new BadAnswer("a pseudo-header follows a header");
    regular = !pseudo;
    if (!isHeaderName(pseudo ? name.slice(1) : name) || /[A-Z]/.test(name))
      throw new BadAnswer("a header's name is not one that HTTP/2 allows");
    if (CONTROL_BYTE.test(value)) throw new BadAnswer("a header's value has a control character");
  }
}

/** The status and headers of a response as Chromium 156 reads them. Throws for what it refuses. */
export function headOf(fields: HeaderLines): { status: number; headers: HeaderLines } {
  const [text = "", ...more] = fields.filter(([name]) => name === ":status").map(([, value]) => value);
  if (more.length > 0 || !/^[+-]?\d+$/.test(text))
    throw new BadAnswer("its status is missing, repeated or not a number");
  // Chromium takes a status with a sign for 200.
  const status = /^\d/.test(text) ? Number(text) : 200;
  if (status < 100 || status > 999) throw new BadAnswer("its status is not from 100 to 999");
  const headers = fields
    .filter(([name]) => !name.startsWith(":"))
    .map(([name, value]): [string, string] => [name, trimmed(value)]);
  if (status === 101) throw new BadAnswer("HTTP/2 has no status 101");
  if (isInterim(status) && status !== 103) return { status, headers };
  const conflict = headers.some(([name]) => name === "transfer-encoding")
    ? "HTTP/2 allows no Transfer-Encoding header"
    : conflictIn(headers);
  if (conflict !== undefined) throw new BadAnswer(conflict);
  return { status, headers };
}

export function isInterim(status: number): boolean {
  return status >= 100 && status < 200;
}

function textFrom(input: Decoder): string {
  return Buffer.from(input.decodeStr()).toString("latin1");
}
