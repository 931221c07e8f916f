import type { Evidence, HistoryEntry } from "@laneproof/verify";
import type { DescribedItem } from "../text/evidence-items.ts";
import { groupBy } from "./group-by.ts";

const MOST_ROWS = 14;
const MOST_SITE_ROWS = 6;
const ENDS_OF_CONTROL = ["acquired", "vacated", "expired", "released"];
const ENDS_OF_REQUEST = ["answered", "cut", "abandoned"];
/** The journal does not mark a hold. It shows as a request that stays open this long while an actor does something. */
const LEAST_HOLD_MS = 100;

/** `step` is a place in the sequence. */
export interface Mark {
  readonly step: number;
  readonly shape: "request" | "minor" | "refusal" | "observation";
  readonly told: DescribedItem;
}

interface Band {
  readonly from: number;
  to: number;
  readonly kind: "epoch" | "next-epoch" | "hold";
  readonly label: string;
}

export interface Row {
  readonly label: string;
  readonly marks: Mark[];
  readonly bands: Band[];
}

/** A row for each actor, then for each lane, then for the receiver's sites. */
export function rowsOf(evidence: Evidence, sequence: readonly DescribedItem[]): Row[] {
  const groups = {
    observations: new Map<string, Row>(),
    history: new Map<string, Row>(),
    receiver: new Map<string, Row>(),
  };
  const rowIn = (group: Map<string, Row>, wanted: string): Row => {
    const label = group.has(wanted) || group.size < MOST_ROWS ? wanted : "others";
    const row = group.get(label) ?? { label, marks: [], bands: [] };
    group.set(label, row);
    return row;
  };
  const rowOfSite = siteRowsOf(evidence);
  const epochs = new Map<string, Band>();
  const open = new Map<number | undefined, { step: number; at: number }>();
  let lastDeed = -1;

  for (const [step, told] of sequence.entries()) {
    const { index } = told;
    const event = told.source === "history" ? evidence.history[index] : undefined;
    const entry = told.source === "receiver" ? evidence.receiver[index] : undefined;
    if (!entry) lastDeed = step;
    if (event) {
      addEvent(rowIn(groups.history, `lane ${event.lane}`), event, step, sequence, epochs);
    } else if (entry) {
      const row = rowIn(groups.receiver, rowOfSite(entry.site));
      row.marks.push({
        step,
        told,
        shape: ["request", "datagram"].includes(entry.kind) ? "request" : "minor",
      });
      if (entry.kind === "request") open.set(entry.seq, { step, at: entry.at });
      const since = ENDS_OF_REQUEST.includes(entry.kind) ? open.get(entry.request) : undefined;
      if (since && since.step < lastDeed && entry.at - since.at >= LEAST_HOLD_MS) {
        row.bands.push({ from: since.step, to: step, kind: "hold", label: `unanswered: ${entry.path}` });
      }
    } else {
      const actor = evidence.observations[index]?.actor;
      rowIn(groups.observations, actor === undefined ? "notes" : `actor ${actor}`).marks.push({
        step,
        told,
        shape: "observation",
      });
    }
  }
  return Object.values(groups).flatMap((group) => [...group.values()]);
}

/** Each site's row. Where there are many, only the two busiest get rows of their own. */
function siteRowsOf({ receiver }: Evidence): (site: string) => string {
  const sites = [...groupBy(receiver, ({ site }) => site)].toSorted(([, a], [, b]) => b.length - a.length);
  const own = new Set((sites.length > MOST_SITE_ROWS ? sites.slice(0, 2) : sites).map(([site]) => site));
  return (site) => (own.has(site) ? `site ${site}` : `${sites.length - own.size} other sites`);
}

function addEvent(
  row: Row,
  event: HistoryEntry,
  step: number,
  sequence: readonly DescribedItem[],
  epochs: Map<string, Band>,
): void {
  const told = sequence[step];
  if (told) row.marks.push({ step, told, shape: event.kind === "refused" ? "refusal" : "minor" });
  if (event.kind === "held") {
    const to =
      event.until === undefined ? sequence.length : Math.max(step + 1, firstAfter(sequence, event.until));
    row.bands.push({ from: step, to, kind: "hold", label: `held: ${event.subject}` });
  }
  if (!ENDS_OF_CONTROL.includes(event.kind)) return;
  const last = epochs.get(event.lane);
  if (last) last.to = Math.min(last.to, step);
  if (event.kind !== "acquired") return;
  const kind = last?.kind === "epoch" ? "next-epoch" : "epoch";
  const band: Band = {
    from: step,
    to: sequence.length,
    kind,
    label: `epoch ${event.epoch}: ${event.holder ?? ""}`,
  };
  row.bands.push(band);
  epochs.set(event.lane, band);
}

function firstAfter(sequence: readonly DescribedItem[], time: number): number {
  let [low, high] = [0, sequence.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sequence[middle]?.at ?? 0) < time) low = middle + 1;
    else high = middle;
  }
  return low;
}
