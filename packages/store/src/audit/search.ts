import { hash } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import { type AuditEntry, type AuditFilter, type AuditPage, matchesEntry, wordsOf } from "@laneproof/core";
import type { Chain, Head } from "./chain.ts";
import { type Place, placeAfter, requireWhole, startPlace, walk } from "./read.ts";

/** The host's other work waits for one of these at a time, which is a few milliseconds. */
const STRETCH_BYTES = 2 ** 18;
/** A search stops after about this many entries, and says where to go on. */
const MOST_SEARCHED = 200_000;

/** A log between two writes. */
export interface Snapshot {
  readonly file: FileHandle;
  readonly size: number;
  readonly head: Head;
}

export interface AuditQuery extends AuditFilter {
  /** Only entries with a lower position. */
  readonly before?: number | undefined;
  readonly limit: number;
}

/** Neighbouring lines whose hashes have been followed, and the SHA-256 of their bytes then. */
interface Stretch {
  readonly from: Place;
  readonly to: Place;
  readonly digest: string;
}

/**
 * Finds entries without opening every line. Each call checks every byte of the file: the hashes of its lines must lead to
 * the head. Where a stretch has the bytes that it had, they lead where they did, so one hash does for a thousand lines.
 */
export class AuditSearch {
  readonly #chain: Chain;
  #stretches: readonly Stretch[] = [];

  constructor(chain: Chain) {
    this.#chain = chain;
  }

  /** The newest entries that match, oldest first. It throws if any part of the log is not intact. */
  async page(log: Snapshot, { before = Infinity, limit, ...filter }: AuditQuery): Promise<AuditPage> {
    const checked = await this.#check(log);
    const found: AuditEntry[] = [];
    const page = (next?: number): AuditPage => ({
      entries: found.slice(0, limit).toReversed(),
      next,
      checked,
    });
    let searched = 0;
    for (const stretch of this.#stretches.toReversed()) {
      const { from, to } = stretch;
      if (from.head.count + 1 >= before) continue;
      if (searched >= MOST_SEARCHED) return page(to.head.count + 1);
      searched += keptBy(to) - keptBy(from);
      const bytes = await read(log, from.end, to.end - from.end);
      if (hash("sha256", bytes) !== stretch.digest)
        throw this.#chain.broken("it was changed while it was read");
      for (const entry of this.#matches(from, linesIn(bytes), filter)) {
        // One more than was asked for shows that there is another page.
        if (entry.position < before && found.push(entry) > limit) return page(found[limit - 1]?.position);
      }
    }
    return page();
  }

  async #check(log: Snapshot): Promise<AuditPage["checked"]> {
    const chain = this.#chain;
    const at = new Date().toISOString();
    const start = await chain.readStart(log.file);
    const stretches: Stretch[] = [];
    let place = startPlace(start);
    try {
      while (place.end < log.size) {
        const stretch = await this.#stretchAt(log, place, this.#stretches[stretches.length]);
        stretches.push(stretch);
        place = stretch.to;
      }
      requireWhole(chain, start, place, log.head);
      if (place.head.count > log.head.count) throw chain.broken("it has lines that this host did not write");
    } catch (error) {
      // Hashes show that something is wrong. Opening each line shows where.
      for await (const _ of walk(chain));
      throw error;
    }
    this.#stretches = stretches;
    return { entries: place.head.count - start.head.count - place.inGaps, through: place.head.count, at };
  }

  async #stretchAt(log: Snapshot, from: Place, known: Stretch | undefined): Promise<Stretch> {
    let bytes = await read(log, from.end, STRETCH_BYTES);
    // A line may be four times as long as a stretch.
    if (!bytes.includes("\n")) bytes = await read(log, from.end, 4 * STRETCH_BYTES);
    bytes = bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
    if (bytes.length === 0) throw this.#chain.broken(`line ${from.head.count + 1} was cut short`);
    const digest = hash("sha256", bytes);
    if (known?.digest === digest && JSON.stringify(known.from) === JSON.stringify(from)) return known;
    const to = linesIn(bytes).reduce((place, line) => placeAfter(this.#chain, place, line, log.head), from);
    return { from, to, digest };
  }

  /** Newest first. */
  *#matches(from: Place, lines: readonly string[], filter: AuditFilter): Generator<AuditEntry> {
    const chain = this.#chain;
    const wanted = this.#worthOpening(lines, filter);
    const heads = [from.head];
    for (const line of lines.slice(0, wanted.at(-1) ?? 0)) {
      const head = heads.at(-1) ?? from.head;
      heads.push(chain.acrossGap(head, line) ?? chain.after(head, line));
    }
    for (const at of wanted.toReversed()) {
      const head = heads[at] ?? from.head;
      const entry = chain.unseal(head, lines[at] ?? "");
      if (entry === undefined) throw chain.broken(`line ${head.count + 1} was edited, moved or cut short`);
      yield entry;
    }
  }

  /** The indexes of the lines that match. Most are ruled out by a word that they lack, without being parsed. */
  #worthOpening(lines: readonly string[], filter: AuditFilter): number[] {
    const words = [filter.kind, filter.by, filter.q]
      .flatMap((text) => wordsOf(text))
      .map((word) => JSON.stringify(word).slice(1, -1));
    const matches = (text: string): boolean => {
      const lower = text.toLowerCase();
      return (
        words.every((word) => lower.includes(word)) && matchesEntry(JSON.parse(text) as AuditEntry, filter)
      );
    };
    return this.#chain.skim(lines).flatMap((text, at) => (text !== "" && matches(text) ? [at] : []));
  }
}

function keptBy({ head, inGaps }: Place): number {
  return head.count - inGaps;
}

async function read({ file, size }: Snapshot, position: number, most: number): Promise<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.min(most, size - position));
  return buffer.subarray(0, (await file.read({ buffer, position })).bytesRead);
}

/** Each with its line break. */
function linesIn(bytes: Buffer): string[] {
  const text = bytes.toString("latin1");
  const lines: string[] = [];
  for (let at = 0, end; (end = text.indexOf("\n", at) + 1) > 0; at = end) lines.push(text.slice(at, end));
  return lines;
}
