import { headerOf } from "../request/outgoing.ts";
import { MESSAGE } from "../request/parse.ts";
import { namesRecord, namesSelector, saysChange } from "../request/vocabulary.ts";
import { outermostFields } from "../rules/conditions.ts";
import { type Conditions, MOST_ONLY, type WrittenRule } from "../schemas/rule.ts";
import { allKeysOf, isBlank, type Kind, type Place } from "./kinds.ts";
import { opensSocket } from "./recording.ts";
import { isHeartbeat } from "./recording-context.ts";
import type { Secrets } from "./secrets.ts";
import { suggestsWriting } from "./words.ts";

/** The part of a rule that says which requests it is about. */
export type Matcher = Pick<WrittenRule, "method" | "url" | "query" | "body" | "headers" | "message" | "only">;

const PLACES: readonly Place[] = ["query", "body", "message"];
const MOST_CONDITIONS = 20;
const MOST_REQUIRED = 4;
/** For a rule that has no `only`: the fields that are known to turn a request into another. */
const REROUTING = ["action", "rest_route", "do", "op", "cmd"];
const HEARTBEAT_PAYLOADS = ["data", "payload", "autosave", "data.autosave", "data.wp_autosave"];
const ACCOUNT_FIELDS = ["password", "email", "role", "roles"];
/** Conditions that no message meets: a field is present whenever one below it is. */
const NO_MESSAGE: Conditions = { none: false, "none.ever": true };

/**
 * For a rule that lets requests pass: one matcher for each method that a server may take them for. It asks for the
 * fields that they had, and rules out those that only `others` had.
 */
export function narrowMatchers(kind: Kind, others: readonly Kind[], isChatter: boolean): Matcher[] {
  const { request, url, selectors, keys } = kind;
  if (opensSocket(request)) return [{ url, message: NO_MESSAGE }];
  const isMessage = request.method === MESSAGE;
  const conditions = structuredClone(selectors);
  const add = (place: Place, key: string, wanted: boolean): void => {
    const those = (conditions[place] ??= {});
    if (Object.keys(those).length < MOST_CONDITIONS && !Object.hasOwn(those, key)) those[key] = wanted;
  };
  const fields = kind.observations.flatMap((one) => [...one.request.query, ...one.request.body.fields]);
  const had = new Set(fields.flatMap(({ key }) => withParents(key)));
  const forbid = (place: Place, key: string): void => {
    const outermost = withParents(key).find((one) => !had.has(one));
    if (outermost !== undefined) add(place, outermost, false);
  };

  const main: Place = isMessage ? "message" : request.body.fields.length > 0 ? "body" : "query";
  // A read's inner fields are its filters, which come and go. So do a heartbeat's, from page to page.
  // Those of other housekeeping say what it keeps.
  const required = (keys[main] ?? []).map((key) =>
    isChatter && !isHeartbeat(kind) ? key : (key.split(".")[0] ?? key),
  );
  const innerFirst = [...new Set(required)].toSorted(
    (a, b) => Number(b.includes(".")) - Number(a.includes(".")),
  );
  for (const key of innerFirst.slice(0, MOST_REQUIRED)) add(main, key, true);
  if (isHeartbeat(kind)) for (const key of HEARTBEAT_PAYLOADS) forbid(main, key);
  else if (isChatter) for (const key of ACCOUNT_FIELDS) forbid(main, key);
  // Another value of a selector already keeps a request out.
  const rivals = others.filter((other) => other.url === url && !differInSelector(kind, other));
  for (const place of PLACES.filter((one) => (one === "message") === isMessage)) {
    const theirs = rivals.flatMap((one) => [
      ...Object.keys(one.selectors[place] ?? {}),
      ...(one.keys[place] ?? []),
    ]);
    for (const key of mostTellingFirst(theirs)) forbid(place, key);
  }
  if (isMessage) return [{ url, ...conditions }];
  for (const key of REROUTING) if (conditions.body?.[key] === undefined) forbid("query", key);
  if (kind.observations.every((one) => headerOf(one.request, "content-length") === "0"))
    (conditions.headers ??= {})["content-length"] = "0";
  return request.methods.map((method) => ({ method, url, ...conditions }));
}

/** For a `read` rule: every field that `reads` had. Nothing if one of the names may be a secret, or new each time. */
export function onlyFieldsOf(reads: readonly Kind[], secrets: Secrets): Pick<Matcher, "only"> {
  const requests = reads.flatMap(({ observations }) => observations.map(({ request }) => request));
  if (requests.some((request) => opensSocket(request) || request.body.kind !== "fields")) return {};
  const only = [...new Set(requests.flatMap(outermostFields))].toSorted();
  // The plain values of a JSON list have no name.
  const mayBeWritten = (name: string): boolean => name === "" || secrets.isPlainWord(name);
  return only.length <= MOST_ONLY && only.every(mayBeWritten) ? { only } : {};
}

/** For a `change` rule. It is as wide as the operation, but for one field that the `harmless` kinds there lack. */
export function wideMatcher(kind: Kind, harmless: readonly Kind[]): Matcher {
  const { request, url, keys } = kind;
  const conditions: Pick<Matcher, Place | "headers"> = {};
  // Beside `action=save`, a field like `status=publish` only looks like a selector.
  const actionSuffices =
    PLACES.some((place) =>
      Object.entries(kind.selectors[place] ?? {}).some(
        ([key, value]) => namesSelector(key) && !isBlank(value),
      ),
    ) && harmless.every((other) => other.request.action.text !== request.action.text);
  for (const place of [...PLACES, "headers"] as const) {
    const chosen = Object.entries(kind.selectors[place] ?? {}).filter(
      ([key, value]) => !isBlank(value) && (!actionSuffices || place === "headers" || namesSelector(key)),
    );
    if (chosen.length > 0) conditions[place] = Object.fromEntries(chosen);
  }
  const rivals = harmless.filter(
    (other) => other.url === url && other.request.method === request.method && !differInSelector(kind, other),
  );
  // One page often lists, searches and acts, whether or not all of that was shown.
  const isPage = request.method === "GET" && conditions.query === undefined;
  const isMessage = request.method === MESSAGE;
  const theirs = new Set(rivals.flatMap(allKeysOf));
  const place = PLACES.findLast((one) => keys[one]?.some((key) => !theirs.has(key)));
  const [telling] = mostTellingFirst((place && keys[place]) ?? []).filter((key) => !theirs.has(key));
  if (place && telling !== undefined) {
    const needed = rivals.length > 0 || (isPage && saysChange(telling)) || (isMessage && !conditions.message);
    if (needed) conditions[place] = { ...conditions[place], [telling]: true };
  }
  return isMessage
    ? { url, message: { none: false }, ...conditions }
    : { method: request.method, url, ...conditions };
}

function differInSelector(kind: Kind, other: Kind): boolean {
  return [...PLACES, "headers" as const].some((place) =>
    Object.entries(kind.selectors[place] ?? {}).some(([key, value]) => {
      const theirs = other.selectors[place]?.[key];
      return !isBlank(value) && String(theirs) !== String(value);
    }),
  );
}

function mostTellingFirst(keys: readonly string[]): string[] {
  const rank = (key: string): number =>
    saysChange(key) || suggestsWriting(key) ? 2 : Number(namesRecord(key));
  return [...new Set(keys)].toSorted((a, b) => rank(b) - rank(a));
}

/** `a.b.c` gives `a`, `a.b` and `a.b.c`. */
function withParents(key: string): string[] {
  return key.split(".").map((_, at, parts) => parts.slice(0, at + 1).join("."));
}
