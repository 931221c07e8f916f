import { type Field, keyOf, mayHaveFields } from "../request/fields.ts";
import { headerOf } from "../request/outgoing.ts";
import { MESSAGE, type ParsedRequest } from "../request/parse.ts";
import type { Conditions } from "../schemas/rule.ts";
import { type Budget, newBudget, type Truth } from "./matching/budget.ts";

const PLACES = ["query", "body", "headers", "message"] as const;
type Condition = Conditions[string];
type Place = (typeof PLACES)[number];

/** The distinct values of each field. A field with others below it is there too, perhaps with no value. */
type FieldIndex = ReadonlyMap<string, ReadonlySet<string>>;

const INDEXES = new WeakMap<readonly Field[], { exact: FieldIndex; folded: FieldIndex }>();
/** Cached results, because each layer of policy judges the same request within one step budget. */
const JUDGED = new WeakMap<
  ParsedRequest,
  { budget: Budget; truths: Partial<Record<Place, Map<Conditions, Truth>>>; outermost?: string[] }
>();
/** How many characters a search for a text takes, at its worst, in the time of one step. */
const CHARACTERS_PER_STEP = 8;
const NO_FIELDS: readonly Field[] = [];

export function conditionsHold(
  rule: Partial<Record<Place, Conditions>> & { only?: readonly string[] | undefined },
  request: ParsedRequest,
): Truth {
  if (rule.message !== undefined && request.method !== MESSAGE) return "no";
  const judged = JUDGED.get(request) ?? { budget: newBudget(), truths: {} };
  JUDGED.set(request, judged);
  const { only } = rule;
  if (only && !(judged.outermost ??= outermostFields(request)).every((name) => only.includes(name)))
    return "no";
  const stated = allOf(PLACES, (place) => {
    const conditions = rule[place];
    if (conditions === undefined) return "yes";
    const truths = (judged.truths[place] ??= new Map<Conditions, Truth>());
    const truth =
      truths.get(conditions) ??
      allOf(Object.entries(conditions), ([name, one]) => holds(place, name, one, request, judged.budget));
    truths.set(conditions, truth);
    return truth;
  });
  return stated === "yes" && only && request.body.kind !== "fields" ? "unknown" : stated;
}

function allOf<Item>(items: readonly Item[], truthOf: (item: Item) => Truth): Truth {
  let truth: Truth = "yes";
  for (const item of items) {
    const one = truthOf(item);
    if (one === "no") return "no";
    if (one === "unknown") truth = "unknown";
  }
  return truth;
}

/** The names that a rule's `only` is about. A message's are its own, and not its socket's. */
export function outermostFields({ method, query, body }: ParsedRequest): string[] {
  return (method === MESSAGE ? [body.fields] : [query, body.fields]).flatMap((fields) =>
    [...indexesOf(fields).exact.keys()].filter((key) => key.lastIndexOf(".") <= 0),
  );
}

/** It holds, or fails, only if it does so both as the request is written and as a forgiving server reads it. */
function holds(
  place: Place,
  name: string,
  condition: Condition,
  request: ParsedRequest,
  budget: Budget,
): Truth {
  if (budget.steps < 0) return "unknown";
  if (place === "headers") {
    const there = request.headers?.[name.toLowerCase()] !== undefined;
    const value = headerOf(request, name.toLowerCase());
    budget.steps -= value.length / CHARACTERS_PER_STEP;
    return agreed(
      test(condition, there ? [[value]] : [], budget),
      test(foldedCondition(condition), there ? [[fold(value)]] : [], budget),
    );
  }
  const isMessage = request.method === MESSAGE;
  const [named, other] =
    place === "query" ? [request.query, request.body.fields] : [request.body.fields, request.query];
  const hidden = request.body.kind === "unreadable" && !isMessage && mayHaveFields(request);
  if (place === "query" ? hidden : request.body.kind !== "fields") return "unknown";

  const key = keyOf(name);
  const valuesIn = (index: FieldIndex, wanted: string): ReadonlySet<string>[] =>
    [index.get(wanted) ?? []].flat();
  // Many servers merge the query and the body, so a field in the other place counts too.
  const merged = [named, isMessage ? NO_FIELDS : other].flatMap((fields) =>
    valuesIn(indexesOf(fields).folded, foldKey(key)),
  );
  return agreed(
    test(condition, valuesIn(indexesOf(named).exact, key), budget),
    test(foldedCondition(condition), merged, budget),
  );
}

function agreed(a: Truth, b: Truth): Truth {
  return a === b ? a : "unknown";
}

/** `found` has the field's values, from each place that has the field. */
function test(condition: Condition, found: readonly Iterable<string>[], budget: Budget): Truth {
  if (typeof condition === "boolean") return condition === found.length > 0 ? "yes" : "no";
  const patterns = [condition].flat().map((pattern) => String(pattern).split("*"));
  const searches = patterns.filter((parts) => parts.length > 2).length;
  const pieces = patterns.flat().length;
  let truth: Truth | undefined;
  for (const values of found) {
    for (const value of values) {
      budget.steps -= pieces + (searches * value.length) / CHARACTERS_PER_STEP;
      if (budget.steps < 0) return "unknown";
      const one = patterns.some((pattern) => fits(pattern, value)) ? "yes" : "no";
      if (one !== (truth ??= one)) return "unknown";
    }
  }
  return truth ?? "no";
}

/** `parts` are what stands between a pattern's wildcards. Taking the first occurrence of each needs no backtracking. */
export function fits(parts: readonly string[], value: string): boolean {
  const [first = "", last = ""] = [parts[0], parts.at(-1)];
  if (parts.length === 1) return value === first;
  if (!value.startsWith(first)) return false;
  let from = first.length;
  for (const part of parts.slice(1, -1)) {
    const at = value.indexOf(part, from);
    if (at === -1) return false;
    from = at + part.length;
  }
  return value.length - from >= last.length && value.endsWith(last);
}

function indexesOf(fields: readonly Field[]): { exact: FieldIndex; folded: FieldIndex } {
  let indexes = INDEXES.get(fields);
  if (indexes === undefined) {
    const [exact, folded] = [new Map<string, Set<string>>(), new Map<string, Set<string>>()];
    for (const { key, value } of fields) add(exact, key, ".").add(value);
    for (const [key, values] of exact) {
      const all = add(folded, foldKey(key), undefined);
      for (const value of values) all.add(fold(value));
    }
    INDEXES.set(fields, (indexes = { exact, folded }));
  }
  return indexes;
}

/** The field's values. With a `separator`, the fields above it are added too. */
function add(index: Map<string, Set<string>>, key: string, separator: string | undefined): Set<string> {
  let values = index.get(key);
  if (values === undefined) {
    index.set(key, (values = new Set()));
    const at = separator === undefined ? -1 : key.lastIndexOf(separator);
    if (at > 0) add(index, key.slice(0, at), separator);
  }
  return values;
}

function fold(value: string): string {
  return value.trim().toLowerCase();
}

/** PHP reads a dot or a space in a name as an underscore. */
function foldKey(key: string): string {
  return fold(key).replace(/[. ]/g, "_");
}

function foldedCondition(condition: Condition): Condition {
  return typeof condition === "boolean" ? condition : [condition].flat().map((one) => fold(String(one)));
}
