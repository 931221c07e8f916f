import {
  type Epoch,
  type LaneEvent,
  type LaneFacts,
  type LaneStory,
  type Refusal,
  refusalKind,
} from "@laneproof/core";
import type { LaneStore } from "@laneproof/store";
import { LIMITS } from "../runtime/limits.ts";
import { BrowsingLog, type BrowsingWriter } from "./browsing-log.ts";

/** A page can ask for any number of origins. Past this many kinds, refusals are counted together. */
const MOST_REFUSAL_KINDS = 500;
const MANY_MORE = { subject: "(others)", message: "There were too many kinds of refusal to list each." };

type Unstamped<Event> = Event extends unknown ? Omit<Event, "at" | "epoch"> : never;

/** A lane's history. Each event is written to the store as it happens, so that a crash still leaves a record. */
export class HistoryRecorder {
  readonly facts: LaneFacts;
  readonly events: LaneEvent[] = [];
  readonly browsing: BrowsingLog;
  /** Must end the lane: no event is ever dropped, so nothing else bounds a history. */
  onFull: () => void = () => undefined;
  readonly #store: LaneStore;
  readonly #repeats = new Map<string, number>();
  readonly #lastEpoch = new Map<string, Epoch>();
  #written: Promise<unknown> = Promise.resolve();

  constructor(facts: LaneFacts, store: LaneStore, writer: BrowsingWriter) {
    this.facts = facts;
    this.#store = store;
    this.browsing = new BrowsingLog(facts.lane.id, writer);
  }

  add(epoch: Epoch, event: Unstamped<LaneEvent>): void {
    const stamped = { at: new Date().toISOString(), epoch, ...event };
    const position = this.events.push(stamped);
    // The record is composed from memory, so a failed write loses the event only if the host also crashes.
    this.#written = this.#store.addEvent(this.facts.lane.id, position, stamped).catch(() => undefined);
    if (position !== LIMITS.events) return;
    const message = `A lane ends when its history has ${LIMITS.events} events. Open a new one.`;
    this.add(epoch, { kind: "refused", door: "api", code: "LIMIT", subject: "history", message });
    // Not in the middle of the step that added the event.
    queueMicrotask(() => this.onFull());
  }

  refused(epoch: Epoch, refusal: Refusal): void {
    const listed = this.#repeats.size < MOST_REFUSAL_KINDS || this.#repeats.has(refusalKind(refusal));
    const entry = listed ? refusal : { door: refusal.door, code: refusal.code, ...MANY_MORE };
    const kind = refusalKind(entry);
    this.#repeats.set(kind, (this.#repeats.get(kind) ?? 0) + 1);
    if (this.#lastEpoch.get(kind) === epoch) return;
    this.#lastEpoch.set(kind, epoch);
    this.add(epoch, { kind: "refused", ...entry });
  }

  /** The inputs of the lane's record, except its end and its effects. */
  story({ deniedLeftOut }: { readonly deniedLeftOut: number }): LaneStory {
    const { events: browsing, dropped } = this.browsing;
    const leftOut = { browsing: dropped || undefined, deniedEffects: deniedLeftOut || undefined };
    return { facts: this.facts, history: this.events, repeats: this.#repeats, browsing, leftOut };
  }

  /** Resolves when every event has been written, or could not be. */
  async close(): Promise<void> {
    this.browsing.close();
    await this.#written;
  }
}
