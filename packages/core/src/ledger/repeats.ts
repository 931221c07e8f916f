import { placeOf } from "../request/spelling.ts";
import { isInDoubt, isOpen, type StoredEffect } from "./effect.ts";

const UNNAMED = "(unnamed)";
const ANY_NAMED = "(named)";
/** The shortest time after which a stock client gives a click up. A quicker second press is no retry. */
const CLICK_TIMEOUT_MS = 5000;

/** The "at most once" rules, as an index: each open effect is filed under keys, and a request looks its own up. */
export class RepeatIndex {
  readonly #byKey = new Map<string, Map<string, StoredEffect>>();

  add(effect: StoredEffect): void {
    for (const key of indexKeysOf(effect)) {
      this.#byKey.set(key, (this.#byKey.get(key) ?? new Map<string, StoredEffect>()).set(effect.id, effect));
    }
  }

  remove(effect: StoredEffect): void {
    for (const key of indexKeysOf(effect)) {
      const effects = this.#byKey.get(key);
      if (effects?.delete(effect.id) === true && effects.size === 0) this.#byKey.delete(key);
    }
  }

  /** An earlier effect, among those that `count`, that stands in the way of `request`, whose whole address is `url`. */
  blockerOf(
    request: StoredEffect,
    url: URL,
    count: (earlier: StoredEffect) => boolean,
  ): StoredEffect | undefined {
    if (this.#byKey.size === 0) return undefined;
    // A GraphQL request with an unnamed operation may be any operation, so it matches all others of its action.
    const meets = [UNNAMED, ...(request.operations ?? [ANY_NAMED])];
    const keys = [
      ...contentKeys(request),
      ...controlKeys(request),
      ...actionKeys(request, request.action, meets),
      ...actionKeys(request, routeOf(request), meets),
      // An effect that was stored without its action may also have the tokens of its path.
      ...actionKeys(request, routeOf(request, url), meets),
    ];
    for (const key of keys) {
      for (const earlier of this.#byKey.get(key)?.values() ?? [])
        if (earlier.id !== request.id && count(earlier) && blocks(earlier, request)) return earlier;
    }
    return undefined;
  }
}

/** The same but for values that are, or may be, one-time. */
export function isSameContent(a: StoredEffect, b: StoredEffect): boolean {
  return digestsOf(a).some((digest) => digestsOf(b).includes(digest));
}

/** Whether `earlier` blocks `request`, given that they share an index key. */
function blocks(earlier: StoredEffect, request: StoredEffect): boolean {
  if (earlier.keyDigest !== undefined && earlier.keyDigest === request.keyDigest) return false;
  // One gesture may well send many requests of one action, and so may a page that nobody touches.
  const retried = earlier.gesture !== request.gesture;
  if (earlier.hearing === "call")
    return retried || (earlier.state === "in-flight" && earlier.digest === request.digest);
  const stated = request.decisions?.find(({ decision }) => decision === "different");
  const knowingly = stated !== undefined && stated.at >= earlier.createdAt && earlier.action !== undefined;
  if (!blocksItsAction(earlier)) {
    if (!isSameContent(earlier, request))
      return retried && !knowingly && request.createdAt - earlier.changedAt >= CLICK_TIMEOUT_MS;
    if (earlier.state === "answered" && earlier.hearing !== "page")
      return retried && request.createdAt < (earlier.slowUntil ?? 0) && !onAnotherControl(earlier, request);
    if (earlier.digest === request.digest || earlier.state === "applied") return true;
    return retried && !onAnotherControl(earlier, request);
  }
  return !knowingly || isSameContent(earlier, request);
}

/** Like "Delete" in two rows of one list. A `control` is `DOCUMENT/ELEMENT`. */
function onAnotherControl({ control: a }: StoredEffect, { control: b }: StoredEffect): boolean {
  return a !== undefined && b !== undefined && a !== b && a.split("/")[0] === b.split("/")[0];
}

/** An agent that missed an outcome may retry with other field values, so the whole action is blocked. Otherwise only the same content or control is. */
function blocksItsAction(effect: StoredEffect): boolean {
  return (
    isInDoubt(effect) || effect.hearing === "call" || (effect.state === "applied" && effect.unheard === true)
  );
}

function indexKeysOf(effect: StoredEffect): string[] {
  if (!isOpen(effect) || effect.repeatable) return [];
  if (effect.hearing === "agent" && effect.slowUntil === undefined) return [];
  if (!blocksItsAction(effect))
    return [...contentKeys(effect), ...(effect.state === "in-flight" ? controlKeys(effect) : [])];
  const operations = effect.operations === undefined ? [UNNAMED] : [ANY_NAMED, ...effect.operations];
  return actionKeys(effect, effect.action ?? routeOf(effect), operations);
}

function digestsOf({ digest, looseDigest, findDigest }: StoredEffect): string[] {
  return [digest, looseDigest, findDigest].filter((one) => one !== undefined);
}

function contentKeys(effect: StoredEffect): string[] {
  return scopesOf(effect).flatMap((scope) => digestsOf(effect).map((digest) => `content ${digest} ${scope}`));
}

function controlKeys({ lane, control, action, operations }: StoredEffect): string[] {
  return control === undefined ? [] : [JSON.stringify(["control", lane, control, action, operations])];
}

function actionKeys(
  effect: StoredEffect,
  action: string | undefined,
  operations: readonly string[],
): string[] {
  return scopesOf(effect).flatMap((scope) => operations.map((one) => JSON.stringify([action, one, scope])));
}

/** An effect that was stored without its action stands for every action at its method and path. */
function routeOf({ method, sentAs = method, url }: StoredEffect, whole = new URL(url)): string {
  return `route ${sentAs} ${placeOf(whole)}`;
}

/** Lanes that share a slot, an account or an owner act for the same user, so one's repeat is the other's too. */
function scopesOf({ lane, slot, account, owner }: StoredEffect): string[] {
  return [
    owner === undefined ? `lane ${lane}` : `owner ${owner}`,
    ...(slot === undefined ? [] : [`slot ${slot}`]),
    ...(account === undefined ? [] : [`account ${account}`]),
  ];
}
