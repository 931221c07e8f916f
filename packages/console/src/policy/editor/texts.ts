import type { Policy, WrittenLayer } from "@laneproof/core";
import { itemsOfList, type OriginList, readOrigins } from "@laneproof/core/browser";
import { readExpiry, showExpiry } from "./expiry.ts";

/** What stands in some fields, by name, just as it was typed. A field that is missing is empty. */
export type Texts = Readonly<Record<string, string | undefined>>;

type Rule = NonNullable<WrittenLayer["rules"]>[number];
type Values = Readonly<Record<string, unknown>>;

/** Between a policy's value and a field's text. Text that it cannot read goes to the host as it is, to be refused. */
interface Codec<Value = never> {
  readonly show: (value: Value) => string;
  readonly read: (text: string, old: Value | undefined) => unknown;
}
export type Codecs = Readonly<Record<string, Codec>>;

/** What a checked box holds. */
export const YES = "yes";

const word: Codec<string> = { show: (value) => value, read: (text) => text.trim() || undefined };
const required: Codec<string> = { ...word, read: (text) => text.trim() };
const flag: Codec<boolean> = { show: (on) => (on ? YES : ""), read: (text) => text === YES || undefined };
const names: Codec<string[]> = { show: (list) => list.join("\n"), read: (text) => orNone(uniqueItems(text)) };
const expiry: Codec<string> = {
  show: showExpiry,
  read: (text) => readExpiry(text) ?? (text.trim() || undefined),
};
const json: Codec<unknown> = {
  show: (value) => JSON.stringify(value),
  read: (text) => (text.trim() === "" ? undefined : parsed(text)),
};

/** A new origin is written out, so that the reviewer reads what it means. One that was there keeps its spelling. */
function origins(list: OriginList, empty?: []): Codec<string[]> {
  return {
    ...names,
    read: (text, old = []) => {
      if (readOrigins(text, list).problems.length > 0) return [text];
      const had = new Set(old.flatMap(itemsOfList));
      const items = itemsOfList(text).flatMap((item) =>
        had.has(item) ? item : readOrigins(item, list).origins,
      );
      return orNone([...new Set(items)]) ?? empty;
    },
  };
}

export const RULE: Record<keyof Rule, Codec> = {
  method: word,
  url: required,
  effect: required,
  name: word,
  note: word,
  off: flag,
  repeatable: flag,
  idempotencyKey: flag,
  query: json,
  body: json,
  headers: json,
  message: json,
  only: json,
  lookUp: json,
};

/** `web` stands for `allowPublic` and `allowPublicWithLogin`, of which the second implies the first. */
export const LAYER: Record<Exclude<keyof WrittenLayer, `allowPublic${string}`> | "web" | "actor", Codec> = {
  actor: required,
  allow: origins("allow", []),
  resources: origins("allow"),
  deny: origins("deny"),
  slots: { ...names, read: (text) => orNone(uniqueItems(text.toLowerCase())) },
  secrets: names,
  // No list means every device, and an empty list none.
  devices: {
    show: (list: string[]) => list.join("\n") || "none",
    read: (text) => (text.trim() === "none" ? [] : orNone(uniqueItems(text))),
  },
  presets: {
    show: (list: unknown[]) =>
      list.map((one) => (typeof one === "string" ? one : JSON.stringify(one))).join("\n"),
    read: (text) => orNone(presetsIn(text)),
  },
  effects: { show: (mode: string) => (mode === "none" ? "" : mode), read: (text) => text || "none" },
  web: word,
  features: names,
  scopes: names,
  rules: {
    show: (rules: Rule[]) => rulesText(rules.map((rule) => textsOf(RULE, rule))),
    read: (text, old: Rule[] = []) => {
      const had = new Map(old.map((rule) => [rulesText([textsOf(RULE, rule)]), rule]));
      const kept = rulesIn(text).filter(({ removed }) => !removed);
      return orNone(kept.map((rule) => had.get(rulesText([rule])) ?? valuesOf(RULE, rule, { url: "" })));
    },
  },
  expiresAt: expiry,
};

export const INSPECTION: Record<keyof NonNullable<Policy["inspection"]>, Codec> = {
  patterns: {
    show: (list: string[]) =>
      list.map((one) => one.replaceAll("\n", "\\n").replaceAll("\r", "\\r")).join("\n"),
    read: (text) => orNone(text.split("\n").filter((line) => line.trim() !== "")),
  },
  endpoint: word,
  timeoutMs: json,
};

export const PERSON: Codecs = {
  name: required,
  roles: { ...names, read: uniqueItems },
  digest: word,
};

export function textsOf(codecs: Codecs, values: Values): Texts {
  return Object.fromEntries(
    Object.entries(codecs).flatMap(([field, { show }]) =>
      values[field] === undefined ? [] : [[field, show(values[field] as never)]],
    ),
  );
}

/** `old`, with the fields whose text differs. All else stays as it is written, also what the form does not show. */
export function valuesOf(codecs: Codecs, texts: Texts, old: Values): Values {
  const shown = textsOf(codecs, old);
  const changes = Object.entries(codecs)
    .filter(([field]) => differs(texts, shown, field))
    .map(([field, { read }]) => [field, read(texts[field] ?? "", old[field] as never)] as const);
  return { ...old, ...Object.fromEntries(changes) };
}

export function differs(one: Texts, other: Texts, field: string): boolean {
  return (one[field] ?? "") !== (other[field] ?? "");
}

export function changedFields(one: Texts, other: Texts): string[] {
  return Object.keys({ ...one, ...other }).filter((field) => differs(one, other, field));
}

/** A layer's rules are one field, in which equal rules have equal text. */
export function rulesText(rules: readonly Texts[]): string {
  const filled = rules.map((rule) => Object.fromEntries(Object.entries(rule).filter(([, text]) => text)));
  return rules.length === 0 ? "" : JSON.stringify(filled, [...Object.keys(RULE), "removed"]);
}

export function rulesIn(text: string | undefined): Texts[] {
  return text ? (JSON.parse(text) as Texts[]) : [];
}

/** Names, and whole presets in JSON, which may run over several lines. */
function presetsIn(text: string): unknown[] {
  const entries = [""];
  let depth = 0;
  for (const [token] of text.matchAll(/"(?:[^"\\]|\\.)*"|[^]/g)) {
    depth += Number(token === "{") - Number(token === "}");
    if (depth === 0 && /^[\s,;]$/.test(token)) entries.push("");
    else entries[entries.length - 1] += token;
  }
  return entries
    .filter((entry) => entry !== "")
    .map((entry) => (entry.startsWith("{") ? parsed(entry) : entry));
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function uniqueItems(text: string): string[] {
  return [...new Set(itemsOfList(text))];
}

function orNone<Item>(list: Item[]): Item[] | undefined {
  return list.length === 0 ? undefined : list;
}
