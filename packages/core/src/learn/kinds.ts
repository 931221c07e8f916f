import { generalisedPath, selectorTest } from "../request/action.ts";
import type { Field } from "../request/fields.ts";
import { isCredential } from "../request/masking.ts";
import { originOf } from "../request/origin.ts";
import { headerOf } from "../request/outgoing.ts";
import type { ParsedRequest } from "../request/parse.ts";
import { tokensAmong } from "../request/path-tokens.ts";
import { isOneTime, namesRecord, saysChange, wordsOf } from "../request/vocabulary.ts";
import type { Conditions } from "../schemas/rule.ts";
import { passesAsRead, type Recording, type Observation, wasUnprompted } from "./recording.ts";
import type { Secrets } from "./secrets.ts";
import { mayNameOperation, servesMany, suggestsProse, suggestsRead } from "./words.ts";

export type Place = "query" | "body" | "message";
type ByPlace<Value> = Partial<Record<Place, Value>>;

/** Requests that a rule could not tell apart: one method, path and operation, with the same fields. */
export interface Kind {
  readonly observations: Observation[];
  /** The first of them. */
  readonly request: ParsedRequest;
  /** A URLPattern, with no id and no secret. */
  readonly url: string;
  /** The fields that choose the operation, with their values. */
  readonly selectors: Partial<Record<Place | "headers", Conditions>>;
  /** False if a selector's value may not be written, so that a rule would match other operations too. */
  readonly pinned: boolean;
  /** The names of its other fields, two levels deep, without the one-time ones. */
  readonly keys: ByPlace<readonly string[]>;
  /** What the site calls it: the end of its path, and its selectors' values. */
  readonly names: readonly string[];
  /** The same for kinds that differ only in their `keys`. */
  readonly operation: string;
}

const SELECTING_HEADERS = ["x-amz-target", "soapaction", "next-action"];
const MOST_SELECTORS = 6;
const MOST_FIELDS = 2000;

export function kindsOf(recording: Recording, secrets: Secrets): Kind[] {
  const routes = new Map<string, { url: string; observations: Observation[] }>();
  for (const observation of recording.observations) {
    const url = patternOf(observation.request.url, recording.url, secrets);
    const route = JSON.stringify([observation.request.method, observation.request.methods, url]);
    const known = routes.get(route) ?? { url, observations: [] };
    known.observations.push(observation);
    routes.set(route, known);
  }
  const kinds = new Map<string, Kind>();
  for (const { url, observations } of routes.values()) {
    const telling = tellingKeys(observations, recording, secrets);
    for (const observation of observations) {
      const kind = kindOf(observation.request, url, telling, secrets);
      const id = JSON.stringify([kind.operation, kind.keys, kind.request.body.kind, kind.request.mark?.kind]);
      if (!kinds.has(id)) kinds.set(id, kind);
      kinds.get(id)?.observations.push(observation);
    }
  }
  return [...kinds.values()];
}

export function allKeysOf({ keys }: Kind): string[] {
  return Object.values(keys).flat();
}

function placesOf({ socket, query, body }: ParsedRequest): [Place, readonly Field[]][] {
  const fields = body.fields.slice(0, MOST_FIELDS);
  return socket
    ? [["message", fields]]
    : [
        ["query", query],
        ["body", fields],
      ];
}

function kindOf(request: ParsedRequest, url: string, telling: ReadonlySet<string>, secrets: Secrets): Kind {
  const isSelector = selectorTest([...request.query, ...request.body.fields], request.socket !== undefined);
  const end = url.split("/").findLast((one) => /^[\w.~-]+$/.test(one)) ?? "";
  // A path like /api says nothing, so some field must choose the operation, whatever it is called.
  const guessed =
    servesMany(end) &&
    !passesAsRead(request) &&
    !fieldsOf(request).some((one) => isSelector(one) || mayNameOperation(one.key))
      ? fieldsOf(request).find(
          ({ key, value }) =>
            isFree(key) && /^[a-z][a-zA-Z_.]{0,23}$/.test(value) && secrets.isPlainWord(value),
        )?.key
      : undefined;
  // Every GET would be a kind of its own, and none of them needs a rule that lets it pass.
  const mayChoose = ({ key, value }: Field): boolean =>
    telling.has(key) ||
    key === guessed ||
    (!passesAsRead(request) &&
      (mayNameOperation(key) || (isFree(key) && secrets.isPlainWord(value) && isVerb(value))));
  const isBareText =
    request.socket !== undefined && !/^\s*[{[]/.test(String.fromCharCode(request.bytes?.[0] ?? 0));
  const selectors: Partial<Record<Place | "headers", Conditions>> = {};
  const keys: ByPlace<string[]> = {};
  const names = [end];
  let pinned = true;

  for (const [place, fields] of placesOf(request)) {
    const chosen = new Map<string, Set<string>>();
    const others = new Set<string>();
    for (const field of fields) {
      const { name, key, value } = field;
      const chooses = isSelector(field) || mayChoose(field) || (isBareText && key === "text");
      const written = chooses ? writtenValue(value, secrets) : undefined;
      if (written !== undefined && (chosen.has(key) || chosen.size < MOST_SELECTORS)) {
        chosen.set(key, (chosen.get(key) ?? new Set<string>()).add(written));
        continue;
      }
      if (chooses) pinned = false;
      const short = key.split(".").slice(0, 2);
      if (!secrets.isPlainWord(short.join("."))) short.splice(1);
      if (secrets.isPlainWord(short.join(".")) && !isOneTime(name, value, place === "query"))
        others.add(short.join("."));
    }
    if (others.size > 0) keys[place] = [...others].toSorted();
    for (const [key, set] of chosen) {
      const values = [...set].toSorted().slice(0, 50);
      (selectors[place] ??= {})[key] = values.length === 1 ? String(values[0]) : values;
      names.push(...values.filter((value) => !isBlank(value)));
    }
  }
  for (const name of SELECTING_HEADERS) {
    const value = headerOf(request, name);
    if (value === "") continue;
    // Next.js names a server action by a hash, which is the same for every user.
    const isPublic =
      name === "next-action" ? /^[0-9a-f]{1,64}$/.test(value) : /^[\w"#.:/-]{1,200}$/.test(value);
    if (isPublic && !secrets.hides(value)) (selectors.headers ??= {})[name] = value;
    else pinned = false;
    names.push(value.split(/[./#]/).at(-1) ?? "");
  }
  const { method, methods, graphql } = request;
  const isQuery = method === "POST" && graphql.kind === "read";
  const operation = JSON.stringify([method, methods, url, isQuery ? "graphql" : selectors]);
  return isQuery
    ? { observations: [], request, url, selectors: {}, pinned, keys: {}, names, operation }
    : { observations: [], request, url, selectors, pinned, keys, names, operation };
}

/** What a list of operations sends when none is chosen. */
export function isBlank(value: unknown): boolean {
  return value === "" || value === "-1";
}

function writtenValue(value: string, secrets: Secrets): string | undefined {
  if (/^(-?\d{1,3})?$/.test(value)) return value;
  const parts = value.split("/");
  const isRoute = parts.length > 1;
  const general = generalisedPath(parts);
  const open = parts.map((part, at) => (isRoute && general[at] !== part ? "*" : part)).join("/");
  return secrets.isPlainWord(open.replaceAll("*", "x")) ? open : undefined;
}

function isFree(key: string): boolean {
  return /^[A-Za-z_]\w{0,30}$/.test(key) && !suggestsProse(key) && !isCredential(key) && !namesRecord(key);
}

function isVerb(value: string): boolean {
  const [first = ""] = wordsOf(value);
  return !value.includes("/") && (suggestsRead(first) || saysChange(first));
}

/** The fields, of any name, that had some words while somebody looked around and only other words in changes. */
function tellingKeys(
  observations: readonly Observation[],
  recording: Recording,
  secrets: Secrets,
): Set<string> {
  const { lookedUntil = -Infinity } = recording;
  const writes = observations.filter(({ data, at, cause, request }) =>
    data === "unwatched"
      ? at >= lookedUntil && cause.by === "input" && !passesAsRead(request)
      : data === "changed",
  );
  const written = new Set(writes);
  const reads = observations.filter(
    (one) => !written.has(one) && (one.at < lookedUntil || wasUnprompted(one)),
  );
  const valuesIn = (some: readonly Observation[], wanted: string): (string | undefined)[] =>
    some.map(({ request }) => fieldsOf(request).find(({ key }) => key === wanted)?.value);
  const tells = (key: string): boolean => {
    const [read, changed] = [valuesIn(reads, key), new Set(valuesIn(writes, key))];
    return (
      changed.size > 0 &&
      [...read, ...changed].every((value) => value !== undefined && secrets.isPlainWord(value)) &&
      !read.some((value) => changed.has(value))
    );
  };
  const candidates = reads[0] ? fieldsOf(reads[0].request).map(({ key }) => key) : [];
  return new Set(candidates.filter(isFree).slice(0, 20).filter(tells).slice(0, 1));
}

function fieldsOf(request: ParsedRequest): Field[] {
  return placesOf(request).flatMap(([, fields]) => fields);
}

function patternOf(url: URL, home: URL, secrets: Secrets): string {
  const literal = (text: string): string => text.replace(/[:*+?(){}\\]/g, "\\$&");
  const segments = url.pathname
    .replace(/;[^/]*/g, "")
    .replace(/\/+/g, "/")
    .split("/");
  let ids = 0;
  const tokens = tokensAmong(segments.slice(0, 30));
  const path = segments.slice(0, 30).map((segment, at) => {
    if (segment === "" || !(tokens[at] || secrets.isVariable(segment, segments[at - 1])))
      return literal(segment);
    // An id must not stand for a word such as "delete-all".
    const shape = /^\d+$/.test(segment)
      ? "(\\d+)"
      : /^[0-9a-f-]{8,}$/i.test(segment)
        ? "([0-9a-fA-F\\-]{8,})"
        : "";
    return `:id${++ids === 1 ? "" : ids}${shape}`;
  });
  const origin = originOf(url);
  if (origin === undefined || origin === originOf(home)) return path.join("/");
  const { protocol, hostname, port } = new URL(origin);
  return `${protocol}//${literal(hostname)}${port && `:${port}`}${path.join("/")}`;
}
