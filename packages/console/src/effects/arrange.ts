import type { OpenEffect, ShownField } from "@laneproof/core";

const MOST_FIRST = 8;
/** One or two more rows take no more room than the line that would count them. */
const SPARE = 2;
const SHARED_ROOM = 210;
const LEAST_ROOM = 36;

export interface Fields {
  /** Shown at once. */
  readonly first: readonly ShownField[];
  readonly more: readonly ShownField[];
  readonly oneTime: readonly ShownField[];
  readonly empty: readonly ShownField[];
}

/** Puts each field in one of four lists. Those of a long form come first by how much they tell. */
export function arrangeFields(fields: readonly ShownField[]): Fields {
  const isEmpty = (field: ShownField): boolean =>
    field.omitted === undefined
      ? field.value === "" && !field.selects && field.input !== "changed"
      : field.value?.includes("empty") === true;
  const oneTime = fields.filter((field) => field.oneTime && field.input !== "changed");
  const empty = fields.filter((field) => isEmpty(field) && !oneTime.includes(field));
  const telling = fields.filter((field) => !oneTime.includes(field) && !empty.includes(field));
  if (telling.length === 0 && empty.length <= MOST_FIRST)
    return { first: empty, more: [], oneTime, empty: [] };

  if (telling.length <= MOST_FIRST + SPARE) return { first: telling, more: [], oneTime, empty };

  const best = telling.toSorted((a, b) => rankOf(a) - rankOf(b));
  // Beside what was edited, the untouched rest of a form is noise.
  const edited = telling.some(({ input }) => input === "changed");
  const first = best.filter((field) => !edited || rankOf(field) <= 2).slice(0, MOST_FIRST);
  return { first, more: telling.filter((field) => !first.includes(field)), oneTime, empty };
}

/** How many characters of each name and value fit on a card with its buttons still in sight. */
export function roomFor(fields: readonly ShownField[]): number {
  const long = fields
    .flatMap(({ name, value = "" }) => [name, value])
    .filter(({ length }) => length > LEAST_ROOM);
  return Math.max(LEAST_ROOM, Math.floor(SHARED_ROOM / Math.max(1, long.length)));
}

function rankOf({ name, value = "", input, file, selects, unlikeToken, omitted }: ShownField): number {
  if (omitted !== undefined) return 6;
  if (input === "changed" || unlikeToken || (file?.bytes ?? 0) > 0) return 0;
  if (selects && value !== "-1" && value !== "") return 1;
  if (
    /(amount|price|total|iban|recipient|e-?mail|title|subject|status|role|(^|[._[])(to|id))\]?$/i.test(name)
  )
    return 2;
  // Most of a long form's switches are as the page set them.
  return input === "hidden" ? 5 : /^(-?[01]|on|true|false|null)?$/.test(value) ? 4 : 3;
}

export function countOf(fields: readonly ShownField[]): number {
  return fields.reduce((count, { omitted = 1 }) => count + omitted, 0);
}

export interface Group {
  readonly id: string;
  readonly kind: "input" | "page" | "doubt" | "chatter";
  readonly effects: readonly OpenEffect[];
}

const ORDER: Readonly<Record<Group["kind"], number>> = { input: 0, page: 0, doubt: 1, chatter: 2 };

/** What waits for a person: each input's held requests, oldest first, then the doubts, and last the pages' chatter. */
export function groupsOf(effects: readonly OpenEffect[]): Group[] {
  const groups = new Map<string, Group & { effects: OpenEffect[] }>();
  for (const effect of effects.toSorted((a, b) => (a.id < b.id ? -1 : 1))) {
    const { state, chatter, gesture } = effect;
    if (state === "in-flight") continue;
    const kind = state !== "held" ? "doubt" : chatter ? "chatter" : gesture === undefined ? "page" : "input";
    const id = kind === "input" ? `${effect.lane} ${gesture}` : kind === "page" ? effect.id : kind;
    const group = groups.get(id) ?? { id, kind, effects: [] };
    group.effects.push(effect);
    groups.set(id, group);
  }
  return [...groups.values()].toSorted((a, b) => ORDER[a.kind] - ORDER[b.kind]);
}

/** For each lane and origin with requests that wait in the browser: the held effect that they are shown after. */
export function queuesOf(effects: readonly OpenEffect[]): OpenEffect[] {
  const last = effects
    .filter(({ queued }) => queued)
    .map((one) => [`${one.lane} ${new URL(one.url).origin}`, one] as const);
  return [...new Map(last).values()];
}

/** Whether an effect passes the filters of the Effects page. Each word of `q` must be somewhere on its card. */
export function matches(
  effect: OpenEffect,
  { lane, kind, q }: Record<"lane" | "kind" | "q", string>,
): boolean {
  const { id, title, method, url, cause, laneName, state, chatter, fields = [] } = effect;
  const own = state === "held" ? (chatter ? "chatter" : "held") : state === "in-flight" ? state : "doubt";
  if ((lane !== "" && lane !== effect.lane) || (kind !== "" && kind !== own)) return false;
  const texts = [
    id,
    title,
    method,
    url,
    cause,
    laneName,
    ...fields.flatMap(({ name, value }) => [name, value]),
  ];
  const text = texts.join(" ").toLowerCase();
  return q
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
