import { createReadStream } from "node:fs";
import type { Chain, Head, Start } from "./chain.ts";
import { linesFrom, openLog, walk } from "./read.ts";
import { Surplus } from "./surplus.ts";

const CHUNK_BYTES = 2 ** 16;

export interface AuditKeep {
  /** About this many stay. */
  readonly entries: number;
  /** The entries up to this position are too old. */
  readonly expiredThrough: number;
}

/** Neighbouring lines that go, and their place in the file. */
interface Cut {
  readonly before: Head;
  readonly from: number;
  after: Head;
  to: number;
}

export interface Pruning {
  readonly dropped: number;
  /** After the last entry that goes. */
  readonly last: Head;
  /** The whole new file. No entry may be added while it is read. */
  content(): AsyncGenerator<string | Buffer>;
}

/** The positions, among the first `count`, that a log with too many entries loses. */
export async function surplusOf(chain: Chain, count: number, keep: AuditKeep): Promise<Set<number>> {
  const surplus = new Surplus();
  for await (const { entry } of walk(chain)) {
    if (entry.position > keep.expiredThrough) surplus.add(entry);
    if (entry.position >= count) break;
  }
  return surplus.beyond(keep.entries);
}

/** How to drop entries, of which none is after `through`. Each is checked first, so that no trace of an edit goes. */
export async function planPruning(
  chain: Chain,
  start: Start,
  through: number,
  goes: (position: number) => boolean,
): Promise<Pruning | undefined> {
  const cuts: Cut[] = [];
  let dropped = 0;
  let kept = { head: chain.start, end: 0 };
  for await (const { entry, head, end } of walk(chain)) {
    const latest = cuts.at(-1);
    if (!goes(entry.position)) kept = { head, end };
    else {
      dropped++;
      // A cut begins after the last entry that stays, so it takes in the gaps of earlier prunings.
      if (latest?.from === kept.end) Object.assign(latest, { after: head, to: end });
      else cuts.push({ before: kept.head, from: kept.end, after: head, to: end });
    }
    if (entry.position >= through) break;
  }
  const last = cuts.at(-1)?.after;
  return last && { dropped, last, content: () => rewritten(chain, start, cuts, dropped) };
}

async function* rewritten(
  chain: Chain,
  start: Start,
  cuts: readonly Cut[],
  dropped: number,
): AsyncGenerator<string | Buffer> {
  const opening = cuts[0]?.from === 0 ? cuts[0] : undefined;
  const [head, from] = [opening?.after ?? start.head, opening?.to ?? start.length];
  const gaps = cuts
    .slice(opening ? 1 : 0)
    .map((cut) => ({ ...cut, line: chain.gapLine(cut.before, cut.after) }));
  const saved = gaps.reduce((sum, gap) => sum + gap.to - gap.from - gap.line.length, 0);
  let text = chain.startLine(head, {
    entries: start.head.count + start.gaps.entries + dropped - head.count,
    bytes: start.shift + from + saved - head.bytes,
  });
  let [offset, next] = [from, 0];
  const file = await openLog(chain);
  try {
    for await (const line of linesFrom(chain, file, from)) {
      const gap = gaps[next];
      if (gap === undefined) break;
      if (offset < gap.from) text += line;
      offset += line.length;
      if (offset === gap.to) [text, next] = [text + gap.line, next + 1];
      if (text.length < CHUNK_BYTES) continue;
      yield text;
      text = "";
    }
  } finally {
    await file.close();
  }
  if (next < gaps.length) throw chain.broken("it was changed while it was pruned");
  yield text;
  yield* createReadStream(chain.logFile, { start: offset }) as AsyncIterable<Buffer>;
}
