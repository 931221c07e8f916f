import { EventEmitter } from "node:events";
import type { Effect } from "@laneproof/core";

/** A page can cause any number of effects. The `effects` tool lists them all. */
const MOST_UNTOLD = 50;

/** The changes to a lane's effects that the tools' caller has not been told of yet. */
export class EffectNews extends EventEmitter<{ changed: [effect: Effect] }> {
  readonly #untold = new Map<string, Effect>();

  constructor() {
    super();
    this.setMaxListeners(0);
  }

  hear(effect: Effect): void {
    this.#untold.set(effect.id, effect);
    const [oldest = ""] = this.#untold.keys();
    if (this.#untold.size > MOST_UNTOLD) this.#untold.delete(oldest);
    this.emit("changed", effect);
  }

  /** Returns and clears the unreported effects, except `told`, which the caller is given anyway. */
  take(told: readonly Effect[]): Effect[] {
    for (const { id } of told) this.#untold.delete(id);
    const rest = [...this.#untold.values()];
    this.#untold.clear();
    return rest;
  }
}
