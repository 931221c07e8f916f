import { setTimeout as pause } from "node:timers/promises";
import { LaneproofError } from "@laneproof/core";

const MOST_WAITING = 32;
/** The OS gives no notice when another process releases a lock, so the head of the queue polls. */
const RETRY_MS = 50;

/** The first-come, first-served queue for one slot. */
export class WaitQueue {
  readonly #places: object[] = [];

  get length(): number {
    return this.#places.length;
  }

  /** Retries `attempt` while this caller is first, until it gives a result. Undefined if `waitMs` pass or `left` aborts. */
  async wait<Result>(
    attempt: () => Promise<Result | undefined>,
    waitMs: number,
    left: AbortSignal,
  ): Promise<Result | undefined> {
    if (waitMs > 0 && this.length >= MOST_WAITING)
      throw new LaneproofError("LIMIT", `At most ${MOST_WAITING} lanes wait for one slot. Try again later.`);
    const place = {};
    const deadline = performance.now() + waitMs;
    this.#places.push(place);
    try {
      while (!left.aborted) {
        const result = this.#places[0] === place ? await attempt() : undefined;
        if (result !== undefined || performance.now() >= deadline) return result;
        await pause(RETRY_MS);
      }
      return undefined;
    } finally {
      this.#places.splice(this.#places.indexOf(place), 1);
    }
  }
}
