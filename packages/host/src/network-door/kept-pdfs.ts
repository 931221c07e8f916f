import type { Readable } from "node:stream";
import { type HeaderLines, recordOf } from "../http/headers.ts";
import type { DoorRequest } from "../http/request.ts";
import type { Gate } from "./gate.ts";

const MIB = 2 ** 20;

export const MOST_PDF_BYTES = 50 * MIB;
const MOST_BYTES = { lane: 100 * MIB, host: 500 * MIB };
const MOST_ENTRIES = 200;

/** The types for which Chromium shows a PDF, and those that it may take for one by the first bytes. */
const PDF_TYPE = /^\s*(application|text)\/pdf\b/i;
const VAGUE_TYPE = /^\s*($|application\/(octet-stream|unknown)|unknown\/|\*\/\*)/i;

/** A PDF as the server sent it, or why it is not at hand. */
export type KeptPdf =
  { readonly bytes: Buffer; readonly encoding: string } | "too-large" | "incomplete" | "not-kept";

interface Entry {
  readonly url: string;
  readonly at: number;
  readonly encoding: string;
  readonly ended: Promise<unknown>;
  chunks: Buffer[];
  bytes: number;
  lost?: Extract<KeptPdf, string>;
}

/** Of all the lanes in this process. */
let hostBytes = 0;

/**
 * Copies, in memory, of the latest PDFs that a lane's pages and frames have loaded. The browser's viewer gives no bytes
 * back, and a second request could repeat an effect or find a one-time link spent.
 */
export class KeptPdfs {
  readonly #gate: Pick<Gate, "documentsOf">;
  readonly #entries: Entry[] = [];

  constructor(gate: Pick<Gate, "documentsOf">) {
    this.#gate = gate;
  }

  /** Call it as `body` starts to flow to the browser. */
  copy({ url, purpose }: Pick<DoorRequest, "url" | "purpose">, lines: HeaderLines, body: Readable): void {
    if (purpose !== "navigation" && purpose !== "frame") return;
    const headers = recordOf(lines);
    const type = String(headers["content-type"] ?? "");
    const isDownload = /^\s*attachment/i.test(String(headers["content-disposition"]));
    if (isDownload || !(PDF_TYPE.test(type) || VAGUE_TYPE.test(type))) return;
    const [at, encoding] = [Date.now(), String(headers["content-encoding"] ?? "")];
    // A response with no body, such as a 304, leaves the browser with the earlier one.
    body.once("data", (first: Buffer) => {
      if (!PDF_TYPE.test(type) && encoding === "" && !"%PDF-".startsWith(first.toString("latin1", 0, 5)))
        return;
      const { promise: ended, end } = ending();
      const entry: Entry = { url: url.href, at, encoding, ended, chunks: [], bytes: 0 };
      const take = (chunk: Buffer): void => (this.#add(entry, chunk) ? undefined : end());
      this.#entries.push(entry);
      for (const oldest of this.#entries.splice(0, this.#entries.length - MOST_ENTRIES))
        drop(oldest, "not-kept");
      if (Number(headers["content-length"]) > MOST_PDF_BYTES) drop(entry, "too-large");
      take(first);
      body.on("data", take).once("end", end);
      body.once("close", () => {
        if (!body.readableEnded) drop(entry, "incomplete");
        end();
      });
    });
  }

  has(url: string): boolean {
    return this.#from(url).length > 0;
  }

  /** Of the PDFs from `url`, the one that arrived nearest to `time`, since two POSTs to one address differ. Waits for its end. */
  async find(url: string, time: number): Promise<KeptPdf | undefined> {
    const [entry] = this.#from(url).toSorted((a, b) => Math.abs(a.at - time) - Math.abs(b.at - time));
    if (entry === undefined) return undefined;
    await entry.ended;
    return entry.lost ?? { bytes: Buffer.concat(entry.chunks), encoding: entry.encoding };
  }

  clear(): void {
    for (const entry of this.#entries.splice(0)) drop(entry, "not-kept");
  }

  /** A client can make up a document of any origin, also of one that only a person was allowed to load. */
  #from(url: string): Entry[] {
    const [address = ""] = url.split("#", 1);
    const entries = this.#entries.filter((entry) => entry.url === address);
    return entries.length > 0 && this.#gate.documentsOf(new URL(address)) === "any" ? entries : [];
  }

  /** Says whether the entry is still kept. A lane makes room only among its own. */
  #add(entry: Entry, chunk: Buffer): boolean {
    if (entry.bytes + chunk.length > MOST_PDF_BYTES) drop(entry, "too-large");
    let laneBytes = this.#entries.reduce((sum, { bytes }) => sum + bytes, chunk.length);
    for (const oldest of this.#entries) {
      if (entry.lost || (laneBytes <= MOST_BYTES.lane && hostBytes + chunk.length <= MOST_BYTES.host)) break;
      laneBytes -= oldest.bytes;
      drop(oldest, "not-kept");
    }
    if (entry.lost) return false;
    // The chunk may be a slice of a larger buffer, which it would keep alive.
    entry.chunks.push(Buffer.from(chunk));
    entry.bytes += chunk.length;
    hostBytes += chunk.length;
    return true;
  }
}

function drop(entry: Entry, why: Extract<KeptPdf, string>): void {
  hostBytes -= entry.bytes;
  entry.bytes = 0;
  entry.chunks = [];
  entry.lost ??= why;
}

function ending(): { promise: Promise<void>; end: () => void } {
  let end!: () => void;
  return { promise: new Promise((resolve) => (end = resolve)), end };
}
