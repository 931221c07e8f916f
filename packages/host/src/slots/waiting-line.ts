import { setTimeout as pause } from "node:timers/promises";
import { LaneproofError } from "@laneproof/core";

const MOST_WAITING = 32;
/** The system says nothing when another process lets go of a lock, so the first in line keeps trying. */
const RETRY_MS = 50;

/** Those who want one slot, in the order in which they came. */
export class WaitingLine {
  readonly #places: object[] = [];

  get length(): number {
    return this.#places.length;
  }

  /** What `attempt` gives once this caller is first and it succeeds. Nothing if `waitMs` pass, or the caller leaves. */
  async wait<Prize>(
    attempt: () => Promise<Prize | undefined>,
    waitMs: number,
    left: AbortSignal,
  ): Promise<Prize | undefined> {
    if (waitMs > 0 && this.length >= MOST_WAITING)
      throw new LaneproofError("LIMIT", `At most ${MOST_WAITING} lanes wait for one slot. Try again later.`);
    const place = {};
    const deadline = performance.now() + waitMs;
    this.#places.push(place);
    try {
      while (!left.aborted) {
        const prize = this.#places[0] === place ? await attempt() : undefined;
        if (prize !== undefined || performance.now() >= deadline) return prize;
        await pause(RETRY_MS);
      }
      return undefined;
    } finally {
      this.#places.splice(this.#places.indexOf(place), 1);
    }
  }
}
