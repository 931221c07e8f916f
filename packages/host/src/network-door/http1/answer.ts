import { HTTPParser } from "http-parser-js";
import { type HeaderLines, isHeaderName, MAX_HEADER_BYTES, trimmed } from "../../http/headers.ts";
import { agreesToWebSocket, framingOf, type Http1Head } from "./framing.ts";
import { BadAnswer } from "../connection/server-connection.ts";

/** Chromium looks for a status line behind this many stray bytes. */
const MOST_STRAY_BYTES = 4;
const MOST_CHUNK_LINE_BYTES = 16 * 1024;

/** The library's parser, with the members that its types keep private. */
interface Parser {
  state: string;
  line: string;
  chunk: Buffer;
  offset: number;
  end: number;
  info: { headers: string[] };
  maxHeaderSize: number;
  execute(chunk: Buffer): number | Error;
  finish(): Error | undefined;
  consumeLine(): string | undefined;
  parseHeader(line: string): void;
  [callback: number]: (chunk: Buffer) => unknown;
}

export interface AnswerEvents {
  /** Also for each 1xx. */
  head(head: Http1Head): void;
  data(chunk: Buffer): void;
}

export interface Asked {
  readonly method: string;
  readonly upgrade: boolean;
}

/**
 * Reads one HTTP/1 answer. http-parser-js finds its lines, chunks and end, and each line is put right or refused by
 * Chromium's rules on its way in. Node's own parser cannot be made to take a repeated length or a line with no colon.
 */
export class Http1Answer {
  /** Whether the answer has ended. After a 101, the bytes that `take` leaves belong to the WebSocket. */
  whole = false;
  /** Whether two programs could disagree on where the answer ends, so that its connection must not be used again. */
  doubtful = false;
  readonly #parser = new HTTPParser(HTTPParser.RESPONSE) as unknown as Parser;
  readonly #asked: Asked;
  #opening = "";
  #statusLine = "";
  #lines: [string, string][] = [];
  #foldable = false;
  #headBytes = 0;
  #head: Http1Head | undefined;

  constructor(asked: Asked, events: AnswerEvents) {
    HTTPParser.encoding = "latin1";
    // Counted here instead: the library's count includes the start of the body.
    HTTPParser.maxHeaderSize = this.#parser.maxHeaderSize = Infinity;
    this.#asked = asked;
    const parser = this.#parser;
    const nextLine = parser.consumeLine.bind(parser);
    parser.consumeLine = () => this.#screened(nextLine);
    parser.parseHeader = (line) => parser.state === "HEADER" && this.#addLines(line);
    parser[HTTPParser.kOnHeadersComplete] = () => {
      if (this.#head) events.head(this.#head);
      // To the library, 2 is "stop here" and 1 is "no body".
      return this.#isUpgrade() ? 2 : Number(this.#head?.body === "none");
    };
    parser[HTTPParser.kOnBody] = (chunk) => events.data(chunk);
    parser[HTTPParser.kOnMessageComplete] = () => {
      this.whole = this.#isUpgrade() || (this.#head?.status ?? 0) >= 200;
      [this.#opening, this.#lines, this.#foldable, this.#headBytes] = ["", [], false, 0];
    };
  }

  /** Throws if Chromium would refuse the answer. Returns the bytes that follow a 101. */
  take(chunk: Buffer): Buffer {
    const taken = this.#parser.execute(chunk);
    if (taken instanceof Error) throw malformed(taken.message);
    return chunk.subarray(taken);
  }

  /** The server has closed the connection. Throws unless that ends the answer. */
  finish(mayEndHead: boolean): void {
    if (mayEndHead && this.#inHead() && /http/i.test(this.#opening)) {
      for (let left = 2; left > 0 && this.#inHead() && !this.whole; left -= 1) this.take(Buffer.from("\n"));
    }
    this.doubtful = true;
    if (this.whole) return;
    if (this.#inHead() && this.#opening !== "") throw malformed("its head has no end");
    if (this.#inHead()) throw new Error("the server closed the connection");
    if (this.#parser.finish()) throw new Error("the server closed the connection before the body's end");
  }

  #inHead(): boolean {
    return this.#parser.state === "RESPONSE_LINE" || this.#parser.state === "HEADER";
  }

  #isUpgrade(): boolean {
    return this.#asked.upgrade && this.#head?.status === 101;
  }

  #screened(nextLine: () => string | undefined): string | undefined {
    const parser = this.#parser;
    const { state, offset, chunk } = parser;
    if (this.whole) {
      this.doubtful = true;
      parser.offset = parser.end;
      return undefined;
    }
    const line = nextLine();
    if (!this.#inHead()) {
      if ((line ?? parser.line).length > MOST_CHUNK_LINE_BYTES) throw new Error("a chunk's line has no end");
      return line !== undefined && state === "BODY_CHUNKHEAD" ? this.#chunkSize(line) : line;
    }
    if ((this.#headBytes += parser.offset - offset) > MAX_HEADER_BYTES) {
      throw new Error(`its headers take up more than ${MAX_HEADER_BYTES / 1024} KiB`);
    }
    if (line?.includes("\0")) throw new Error("its headers hold a NUL byte");
    if (state === "RESPONSE_LINE") {
      this.#opening += chunk.toString("latin1", offset, Math.min(parser.offset, offset + 8));
      return this.#opened(line);
    }
    if (line === "") this.#endHead();
    return line;
  }

  /** The library gets a status line that it takes. It has no use for the real one. */
  #opened(line: string | undefined): string | undefined {
    const stray = this.#opening.slice(0, MOST_STRAY_BYTES + 4).search(/http/i);
    if (stray < 0 && this.#opening.length >= MOST_STRAY_BYTES + 4) throw new Error("it has no status line");
    if (stray < 0 || line === undefined) return undefined;
    const [statusLine = "", ...rest] = line.slice(line.search(/http/i)).split("\r");
    this.#statusLine = statusLine;
    this.doubtful ||= stray > 0 || rest.length > 0;
    for (const other of rest) this.#addLines(other);
    return "HTTP/1.1 200";
  }

  #addLines(text: string): void {
    // A lone CR ends a line too.
    const lines = text.split("\r");
    this.doubtful ||= lines.length > 1;
    for (const line of lines) {
      if (line === "") continue;
      const last = this.#lines.at(-1);
      const indented = line[0] === " " || line[0] === "\t";
      if (indented && this.#foldable && last) last[1] += ` ${line.replace(/^[ \t]+/, "")}`;
      else {
        const colon = line.indexOf(":");
        this.#foldable = !indented && colon > 0;
        if (this.#foldable) this.#lines.push([line.slice(0, colon), line.slice(colon + 1)]);
      }
      this.doubtful ||= indented || !this.#foldable;
    }
  }

  #endHead(): void {
    const lines: HeaderLines[number][] = [];
    for (const [spelled, value] of this.#lines) {
      const name = trimmed(spelled);
      const isName = isHeaderName(name);
      // Chromium skips such a line too.
      if (isName) lines.push([name, trimmed(value)]);
      this.doubtful ||= !isName || name !== spelled;
    }
    const head = (this.#head = framingOf(this.#asked.method, this.#statusLine, lines));
    if (this.#isUpgrade() && !agreesToWebSocket(lines)) throw new Error("its 101 names no WebSocket");
    this.doubtful ||= head.doubtful;
    if (head.body === "chunked") this.#parser.info.headers.push("transfer-encoding", "chunked");
    if (typeof head.body === "number") this.#parser.info.headers.push("content-length", String(head.body));
  }

  /** The library would take any line that is no number for the last chunk. */
  #chunkSize(line: string): string {
    const [, size, padding] = /^0*([\da-f]{1,13})( *)(?:;|$)/i.exec(line) ?? [];
    if (size === undefined) throw new Error("a chunk's size is no number");
    this.doubtful ||= padding !== "";
    return size;
  }
}

function malformed(reason: string): Error {
  return new BadAnswer(`its answer is not valid HTTP (${reason})`);
}
