import { type BrowsingEvent, type Epoch, withoutValues } from "@laneproof/core";
import type { BrowsingBatch, LaneStore } from "@laneproof/store";
import { LIMITS } from "../runtime/limits.ts";

/** What a crash of the host can lose. */
const WRITE_MS = 2000;
const MOST_URL = 500;
/** Past this, an address is not searched for tokens, and only its origin is kept. */
const MOST_READ = 8000;

/** An address as the record may keep it. Nothing if it is no page of the web. */
export function addressToKeep(href: string): string | undefined {
  if (!/^https?:/.test(href) || !URL.canParse(href)) return undefined;
  const url = new URL(href);
  if (url.pathname.length > MOST_READ) return `${url.origin}/…`;
  if (url.search.length > MOST_READ) url.search = "";
  const kept = withoutValues(url);
  return kept.length > MOST_URL ? `${kept.slice(0, MOST_URL)}…` : kept;
}

/**
 * A lane's latest pages and dialogs. A page can cause any number of them, so they are no part of its history: nothing
 * waits for their write, and the oldest are dropped.
 */
export class BrowsingLog {
  readonly events: BrowsingEvent[] = [];
  dropped = 0;
  /** How often something was added. */
  count = 0;
  readonly laneId: string;
  readonly #writer: BrowsingWriter;

  constructor(laneId: string, writer: BrowsingWriter) {
    this.laneId = laneId;
    this.#writer = writer;
  }

  add(epoch: Epoch, kind: BrowsingEvent["kind"], url: string | undefined): void {
    this.count++;
    const last = this.events.at(-1);
    if (last?.epoch === epoch && last.kind === kind && last.url === url)
      this.events[this.events.length - 1] = { ...last, times: (last.times ?? 1) + 1 };
    else this.events.push({ at: new Date().toISOString(), epoch, kind, ...(url !== undefined && { url }) });
    if (this.events.length > LIMITS.browsingEvents) {
      this.events.shift();
      this.dropped++;
    }
    this.#writer.writeSoon(this, this.dropped + this.events.length - 1);
  }

  /** The lane's record takes over from here. */
  close(): void {
    this.#writer.forget(this);
  }
}

/** Writes the logs of all of a host's lanes together, so that the record of a lane that crashes has its pages. */
export class BrowsingWriter {
  readonly #store: Pick<LaneStore, "saveBrowsing">;
  /** For each log, the position of the first event that the store lacks, or has in an older state. */
  readonly #unwritten = new Map<BrowsingLog, number>();
  readonly #closed = new WeakSet<BrowsingLog>();
  #scheduled = false;

  constructor(store: Pick<LaneStore, "saveBrowsing">) {
    this.#store = store;
  }

  writeSoon(log: BrowsingLog, position: number): void {
    if (this.#closed.has(log)) return;
    this.#unwritten.set(log, Math.min(position, this.#unwritten.get(log) ?? position));
    this.#schedule();
  }

  forget(log: BrowsingLog): void {
    this.#closed.add(log);
    this.#unwritten.delete(log);
  }

  #schedule(): void {
    if (this.#scheduled || this.#unwritten.size === 0) return;
    this.#scheduled = true;
    setTimeout(() => void this.#write(), WRITE_MS).unref();
  }

  async #write(): Promise<void> {
    const taken = [...this.#unwritten];
    this.#unwritten.clear();
    const batches = taken.map(([{ laneId, events, dropped }, position]): BrowsingBatch => {
      const from = Math.max(position, dropped);
      return { laneId, from, events: events.slice(from - dropped), keptFrom: dropped };
    });
    if (batches.length > 0)
      await this.#store.saveBrowsing(batches).catch(() => taken.forEach((one) => this.writeSoon(...one)));
    this.#scheduled = false;
    this.#schedule();
  }
}
