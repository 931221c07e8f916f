import type { Evidence } from "@laneproof/verify";
import { type EvidenceSet, describeItem, type DescribedItem } from "../text/evidence-items.ts";

/** Each entry is compared with each set-up, and a folder may be hostile. */
const MOST_SET_UPS = 200;

type SetUp = NonNullable<Evidence["setUp"]>[number];

/** Neighbours in the sequence that belong to one set-up, or to none. */
export interface Stretch {
  readonly setUp: SetUp | undefined;
  /** The place of the first item in the sequence. */
  readonly from: number;
  readonly items: DescribedItem[];
}

/**
 * The receiver's, the host's and the probe's entries as one sequence. The journal's order is exact, and so is an
 * observation's place in it. The host's entries have only the clock to go by.
 */
export function sequenceOf({ evidence, pointer }: EvidenceSet): DescribedItem[] {
  const { receiver, observations, history } = evidence;
  const described = (source: DescribedItem["source"], index: number): DescribedItem[] => {
    const one = describeItem(evidence, source, index, `${pointer}/${source}/${index}`);
    return one ? [one] : [];
  };
  const exact = [
    ...receiver.map((_, index) => ({ place: index + 1, items: described("receiver", index) })),
    ...observations.map(({ afterSeq }, index) => ({
      place: afterSeq + 0.5,
      items: described("observations", index),
    })),
  ]
    .toSorted((a, b) => a.place - b.place)
    .flatMap(({ items }) => items);
  const waiting = history
    .flatMap((_, index) => described("history", index))
    .toSorted((a, b) => a.at - b.at)
    .toReversed();

  const sequence: DescribedItem[] = [];
  for (const item of exact) {
    for (let next = waiting.at(-1); next && next.at < item.at; next = waiting.at(-1)) {
      sequence.push(next);
      waiting.pop();
    }
    sequence.push(item);
  }
  return sequence.concat(waiting.toReversed());
}

/** When the probe or control began: its root span does, before anything else. */
export function startOf({ evidence: { spans, receiver } }: EvidenceSet): number {
  return spans[0]?.startMs ?? receiver[0]?.at ?? 0;
}

export function stretchesOf(evidence: Evidence, sequence: readonly DescribedItem[]): Stretch[] {
  const setUps = evidence.setUp?.slice(0, MOST_SET_UPS) ?? [];
  const stretches: Stretch[] = [];
  for (const [from, item] of sequence.entries()) {
    const setUp = setUps.find((one) => isIn(one, item));
    const last = stretches.at(-1);
    if (last && last.setUp === setUp) last.items.push(item);
    else stretches.push({ setUp, from, items: [item] });
  }
  return stretches;
}

/** What has only the clock to go by, and falls on the set-up's first or last millisecond, is not called set-up. */
function isIn({ from, to, afterSeq, untilSeq }: SetUp, { source, index, at }: DescribedItem): boolean {
  return source === "receiver" ? afterSeq <= index && index < untilSeq : from < at && at < to;
}
