import { LaneproofError } from "../errors/error.ts";
import { claimsOver, ClaimTable } from "./claims.ts";
import { hasLapsed, isOpen, isPending, NEXT_EFFECT_STATES, type StoredEffect } from "./effect.ts";
import { RepeatIndex } from "./repeats.ts";

export interface Entry {
  readonly effect: StoredEffect;
  /** The HTTP request: not yet sent, sent and awaiting its answer, or finished. */
  readonly request: "waiting" | "out" | "over";
}

/** The effects that can still change or block, with their indexes. A settled one is only in the store. */
export class OpenEffects {
  readonly claims: ClaimTable = new ClaimTable();
  /** The options of each held effect's `admit`. Its approval repeats the checks with them. */
  readonly heldOptions: Map<string, { follows: readonly string[]; safe: boolean; discreet: boolean }> =
    new Map();
  /** The whole URL of each request that has not left. The effect's own `url` lacks path tokens, which claims and routes may need. */
  readonly #urls = new Map<string, URL>();
  readonly #repeats = new RepeatIndex();
  readonly #entries = new Map<string, Entry>();
  readonly #idsByLane = new Map<string, Set<string>>();

  get(id: string): Entry | undefined {
    return this.#entries.get(id);
  }

  /** Call it before the effect is first put. */
  arrived(id: string, url: URL): void {
    this.#urls.set(id, url);
  }

  /** Undoes `arrived`, for an effect that must wait, and will be admitted anew. */
  withdrawn(id: string): void {
    this.#urls.delete(id);
  }

  urlOf({ id, url }: StoredEffect): URL {
    return this.#urls.get(id) ?? new URL(url);
  }

  /** Oldest first. */
  list(lane?: string): Entry[] {
    const ids = lane === undefined ? this.#entries.keys() : (this.#idsByLane.get(lane) ?? []);
    return [...ids].flatMap((id) => this.#entries.get(id) ?? []);
  }

  /** An earlier effect of which `request` may be a repeat. `follows` are those whose redirects led to it. */
  blockerOf(request: StoredEffect, follows: readonly string[], now: number): StoredEffect | undefined {
    return this.#repeats.blockerOf(
      request,
      this.urlOf(request),
      (earlier) => !follows.includes(earlier.id) && !hasLapsed(earlier, now),
    );
  }

  /** An effect under one of `claims` that may yet be applied. An unsent one does not count: claims are checked again as it leaves. */
  outUnder(claims: readonly string[], now: number): StoredEffect | undefined {
    if (claims.length === 0) return undefined;
    return this.list().find(
      ({ effect, request }) =>
        request !== "waiting" &&
        (effect.state === "in-flight" || effect.state === "unknown") &&
        !effect.repeatable &&
        !hasLapsed(effect, now) &&
        claimsOver(new URL(effect.url)).some((one) => claims.includes(one)),
    )?.effect;
  }

  forget(id: string): void {
    const effect = this.#entries.get(id)?.effect;
    if (effect === undefined) return;
    this.#repeats.remove(effect);
    this.claims.drop(effect.claims ?? [], `effect ${id}`);
    this.#unlist(effect);
  }

  /** The only way in which an effect changes, so no illegal move can be made. */
  put(entry: Entry): void {
    const { effect } = entry;
    const { id, lane, state, claims = [] } = effect;
    const before = this.#entries.get(id)?.effect;
    if (before !== undefined) {
      if (before.state !== state && !NEXT_EFFECT_STATES[before.state].includes(state)) {
        throw new LaneproofError("INTERNAL", `Effect ${id} cannot go from ${before.state} to ${state}.`);
      }
      this.#repeats.remove(before);
    }
    this.#repeats.add(effect);
    if (entry.request !== "waiting") this.#urls.delete(id);
    if (state !== "held") this.heldOptions.delete(id);
    if (isPending(effect)) this.claims.keep(claims, `effect ${id}`, lane);
    else this.claims.drop(claims, `effect ${id}`);

    if (!isOpen(effect) && entry.request !== "out") return this.#unlist(effect);
    this.#entries.set(id, entry);
    this.#idsByLane.set(lane, (this.#idsByLane.get(lane) ?? new Set<string>()).add(id));
  }

  #unlist({ id, lane }: StoredEffect): void {
    const ids = this.#idsByLane.get(lane);
    this.#entries.delete(id);
    this.#urls.delete(id);
    this.heldOptions.delete(id);
    if (ids?.delete(id) === true && ids.size === 0) this.#idsByLane.delete(lane);
  }
}
