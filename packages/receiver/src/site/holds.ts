import { waitWhileOpen } from "../journal/wait.ts";
import { matches, type EntryOf, type RequestFilter, type WaitOptions } from "../journal/entries.ts";

/** `before-apply`: it has arrived whole and its route has not run. `before-answer`: its route has run, or its upstream has answered or failed to. */
export type HoldStage = "before-apply" | "before-answer";

export interface HeldRequest {
  readonly request: EntryOf<"request">;
  /** Lets it go on, at once or after a delay. It is applied even if its client has left. */
  release(options?: { readonly delayMs?: number }): void;
  /** Drops its whole connection with no answer. A request cut at `before-apply` is never applied. */
  cut(): void;
}

/** Stops one matching request. */
export interface Hold {
  /** Waits until a request is stopped in this hold. */
  arrived(options?: WaitOptions): Promise<HeldRequest>;
}

export type Decision = "release" | "cut";

interface Trap {
  readonly filter: RequestFilter;
  readonly stage: HoldStage;
  readonly caught: (held: HeldRequest) => void;
}

export class Holds {
  readonly #traps = new Set<Trap>();
  readonly #closed: AbortSignal;

  constructor(closed: AbortSignal) {
    this.#closed = closed;
  }

  add(filter: RequestFilter, stage: HoldStage): Hold {
    if (!["before-apply", "before-answer"].includes(stage)) {
      throw new TypeError(`"${stage}" is not a stage. Use "before-apply" or "before-answer".`);
    }
    const held = new Promise<HeldRequest>((caught) => this.#traps.add({ filter, stage, caught }));
    const what = `a request like ${JSON.stringify(filter)} at ${stage}`;
    return { arrived: (options) => waitWhileOpen(held, what, this.#closed, options) };
  }

  /** Stops `request` in the oldest hold that matches it, if any, until the test decides. */
  async pass(request: EntryOf<"request">, stage: HoldStage): Promise<Decision> {
    const trap = [...this.#traps].find((each) => each.stage === stage && matches(request, each.filter));
    if (!trap) return "release";
    this.#traps.delete(trap);
    return new Promise((decide) => {
      trap.caught({
        request,
        release: ({ delayMs = 0 } = {}) => {
          if (delayMs > 0) setTimeout(decide, delayMs, "release").unref();
          else decide("release");
        },
        cut: () => decide("cut"),
      });
    });
  }
}
