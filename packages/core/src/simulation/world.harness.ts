import type { Scheduler } from "fast-check";
import type { History } from "../history/history.ts";
import type { Fault } from "./faults.harness.ts";

/** What lies outside the host, and so survives its crashes: time, chance, the network and the receiver. */
export class World {
  readonly arrivals: History["arrivals"] = [];
  readonly errors: unknown[] = [];
  readonly scheduler: Scheduler;
  readonly fault: Fault | undefined;
  /** How far the host's clock is from the observer's. */
  skew = 0;
  #ticks = 0;
  #random: number;

  constructor(scheduler: Scheduler, seed: number, fault?: Fault) {
    this.scheduler = scheduler;
    this.fault = fault;
    this.#random = seed;
  }

  /** The observer's clock. */
  tick() {
    return ++this.#ticks;
  }

  hostTime() {
    return this.#ticks + this.skew;
  }

  /** Runs `action` after any delay that the scheduler likes. */
  later(action: () => void) {
    void this.scheduler
      .schedule(Promise.resolve())
      .then(action)
      .catch((error: unknown) => void this.errors.push(error));
  }

  below(bound: number) {
    this.#random = (Math.imul(this.#random, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#random / 2 ** 32) * bound);
  }

  chance(percent: number) {
    return this.below(100) < percent;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)]!;
  }

  /** Carries a request to the receiver. The reply is a status, or nothing if the connection was cut. */
  carry(request: string, reply: (status?: number) => void) {
    this.later(() => {
      if (this.chance(5)) return reply();
      this.arrivals.push({ request, at: this.tick() });
      this.later(() => reply(this.chance(8) ? undefined : this.chance(8) ? 503 : 200));
    });
  }
}
