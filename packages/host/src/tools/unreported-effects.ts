import { EventEmitter } from "node:events";
import type { Effect } from "@laneproof/core";

/** A page can cause any number of effects. The `effects` tool lists them all. */
const MOST_UNREPORTED = 50;

/** The changes to a lane's effects that the tools' caller has not been told of yet. */
export class UnreportedEffects extends EventEmitter<{ changed: [effect: Effect] }> {
  readonly #effects = new Map<string, Effect>();
  /** Those that outlasted their call. They block their action until their end is told, so they are never crowded out. */
  readonly #outlasting = new Set<string>();

  constructor() {
    super();
    this.setMaxListeners(0);
  }

  hear(effect: Effect): void {
    this.#effects.set(effect.id, effect);
    if (this.#effects.size > MOST_UNREPORTED)
      this.#effects.delete([...this.#effects.keys()].find((id) => !this.#outlasting.has(id)) ?? "");
    this.emit("changed", effect);
  }

  forget(told: readonly Effect[]): void {
    for (const effect of told) {
      this.#effects.delete(effect.id);
      if (!isUnderWay(effect)) this.#outlasting.delete(effect.id);
    }
  }

  /** Returns and clears the unreported effects, except the call's `own`, which it is given anyway, and those that `stay`. */
  take(own: readonly Effect[], stay: (effect: Effect) => boolean): Effect[] {
    this.forget(own);
    for (const { id } of own.filter(isUnderWay)) this.#outlasting.add(id);
    const rest = [...this.#effects.values()].filter((effect) => !stay(effect));
    this.forget(rest);
    return rest;
  }
}

export function isUnderWay({ state }: Effect): boolean {
  return state === "held" || state === "in-flight";
}
