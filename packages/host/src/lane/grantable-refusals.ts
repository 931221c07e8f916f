import { type Change, LaneproofError, type ParsedRequest } from "@laneproof/core";

/** How many refusals can still be granted. Those that need a rule are fewer, because each keeps a request's body. */
const MOST_KEPT = { origins: 200, rules: 32 };
const MOST_EFFECTS = 2000;

/** A refusal that a grant could lift. Its request is kept in memory alone, so that policy can judge it again. */
export interface Refused {
  /** The id under which the holder hears of it. */
  readonly id: string | undefined;
  readonly change: Change;
  readonly request: ParsedRequest;
}

/** A lane's latest refusals that a grant could lift, and for its refused effects, which of those each is. */
export class GrantableRefusals {
  /** By the text of their change, the least recent first. */
  readonly #kept = { origins: new Map<string, Refused>(), rules: new Map<string, Refused>() };
  readonly #effects = new Map<string, { readonly key: string } | { readonly whyNot: string }>();
  #count = 0;

  /** One change has one id, for as long as it is kept here or among those that are `waiting`. */
  keep(change: Change, request: ParsedRequest, waiting: Iterable<Refused>, effect?: string): string {
    const key = JSON.stringify(change);
    const kind = change.rule ? "rules" : "origins";
    const known = this.#kept[kind].get(key) ?? [...waiting].find((one) => JSON.stringify(one.change) === key);
    const id = known?.id ?? `refusal-${++this.#count}`;
    putLast(this.#kept[kind], key, { id, change, request }, MOST_KEPT[kind]);
    if (effect !== undefined) putLast(this.#effects, effect, { key }, MOST_EFFECTS);
    return id;
  }

  keepWhyNot(effect: string | undefined, whyNot: string): void {
    if (effect !== undefined) putLast(this.#effects, effect, { whyNot }, MOST_EFFECTS);
  }

  find(id: string): Refused | undefined {
    return this.#all().find((one) => one.id === id);
  }

  ofOrigin(origin: string, access: Change["access"]): Refused | undefined {
    return this.#all().find(
      ({ change }) => change.origin === origin && change.access === access && !change.rule,
    );
  }

  /** Throws why it cannot be granted. */
  ofEffect(effect: string): Refused {
    const known = this.#effects.get(effect);
    if (known && "whyNot" in known)
      throw new LaneproofError("EFFECT_DENIED", `No grant lifts this. ${known.whyNot}`);
    const refused = known && (this.#kept.rules.get(known.key) ?? this.#kept.origins.get(known.key));
    if (refused) return refused;
    throw new LaneproofError(
      "UNAVAILABLE",
      "That is not among the latest requests that this lane’s own terms refused its present agent. A grant lifts only those. If it is an older one, have the agent do the step again.",
    );
  }

  clear(): void {
    for (const kept of [this.#kept.origins, this.#kept.rules, this.#effects]) kept.clear();
  }

  #all(): Refused[] {
    return [...this.#kept.origins.values(), ...this.#kept.rules.values()];
  }
}

function putLast<Value>(map: Map<string, Value>, key: string, value: Value, most: number): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > most) map.delete(map.keys().next().value ?? "");
}
