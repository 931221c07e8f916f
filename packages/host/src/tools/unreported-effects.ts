import { EventEmitter } from "node:events";
import type { Effect } from "@laneproof/core";

/** A page can cause any number of effects. The `effects` tool lists them all. */
const MOST_UNREPORTED = 50;

/** The changes to a lane's effects that the tools' caller has not been told of yet. */
export class UnreportedEffects extends EventEmitter<{ changed: [effect: Effect] }> {
  readonly #effects = new Map<string, Effect>();

  constructor() {
    super();
    this.setMaxListeners(0);
  }

  hear(effect: Effect): void {
    this.#effects.set(effect.id, effect);
    const [oldest = ""] = this.#effects.keys();
    if (this.#effects.size > MOST_UNREPORTED) this.#effects.delete(oldest);
    this.emit("changed", effect);
  }

  forget(id: string): void {
    this.#effects.delete(id);
  }

  /** Returns and clears the unreported effects, except `told`, which the caller is given anyway. */
  take(told: readonly Effect[]): Effect[] {
    for (const { id } of told) this.#effects.delete(id);
    const rest = [...this.#effects.values()];
    this.#effects.clear();
    return rest;
  }
}
