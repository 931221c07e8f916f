import { isOpen, type StoredEffect } from "./effect.ts";
import { placeOf } from "./spelling.ts";

const UNNAMED = "(unnamed)";
const ANY_NAMED = "(named)";

/** The "at most once" rules, as an index: each open effect posts keys, and a request looks its own up. */
export class RepeatIndex {
  readonly #posted = new Map<string, Set<string>>();

  add(effect: StoredEffect): void {
    for (const key of keysPostedBy(effect)) {
      this.#posted.set(key, (this.#posted.get(key) ?? new Set<string>()).add(effect.id));
    }
  }

  remove(effect: StoredEffect): void {
    for (const key of keysPostedBy(effect)) {
      const ids = this.#posted.get(key);
      if (ids?.delete(effect.id) === true && ids.size === 0) this.#posted.delete(key);
    }
  }

  /** The id of an earlier effect that stands in the way of `request`. */
  blockerOf(request: StoredEffect): string | undefined {
    // What cannot name its operation may be any operation, so it meets all the others at its URL.
    const meets = [UNNAMED, ...(request.operations ?? [ANY_NAMED])];
    return this.#find(sameKeys(request), request.id) ?? this.#find(routeKeys(request, meets), request.id);
  }

  #find(keys: readonly string[], self: string): string | undefined {
    for (const key of keys) {
      for (const id of this.#posted.get(key) ?? []) if (id !== self) return id;
    }
    return undefined;
  }
}

/** An unknown effect blocks its whole route. Any other open one blocks only the very same request. */
function keysPostedBy(effect: StoredEffect): string[] {
  if (effect.state !== "unknown") return isOpen(effect) ? sameKeys(effect) : [];
  return routeKeys(effect, effect.operations === undefined ? [UNNAMED] : [ANY_NAMED, ...effect.operations]);
}

function sameKeys(effect: StoredEffect): string[] {
  return scopesOf(effect).map((scope) => `same ${effect.digest} ${scope}`);
}

function routeKeys(effect: StoredEffect, operations: readonly string[]): string[] {
  const route = JSON.stringify([effect.method, placeOf(new URL(effect.url))]);
  return scopesOf(effect).flatMap((scope) => operations.map((operation) => `${route} ${operation} ${scope}`));
}

/** Lanes that share a slot or an account act as the same user, so one's repeat is the other's too. */
function scopesOf({ lane, slot, account }: StoredEffect): string[] {
  return [
    `lane ${lane}`,
    ...(slot === undefined ? [] : [`slot ${slot}`]),
    ...(account === undefined ? [] : [`account ${account}`]),
  ];
}
