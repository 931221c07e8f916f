import {
  estimateTokens,
  LaneproofError,
  messageOf,
  MOST_RESULT_TOKENS,
  type ToolResult,
  wellFormed,
} from "@laneproof/core";

type Block = { type: "text"; text: string } | { type: "image"; mimeType: string; data: string };

/** A tool's result as MCP carries it. */
export type McpResult = { content: Block[]; isError?: true };

type Data = Readonly<Record<string, unknown>>;

/** The most characters of a string, and the most items of a list or an object. */
interface Caps {
  readonly characters: number;
  readonly items: number;
}

/** Strings are cut this far before any item is left out. It is more than a note or a piece of news needs. */
const FAIR_CHARACTERS = 600;
/** A result's own objects have fewer fields, so only a page's objects lose any. */
const FAIR_FIELDS = 30;
/** What a shortened result does without, if lists of one item are still too much. */
const BULKY = new Set(["result", "details"]);
const FAILED = new Set(["not-done", "partly-done"]);
const UNSETTLED = new Set<unknown>(["held", "in-flight", "unknown"]);

const SHORTENED =
  'This result was too long for a model. Texts that end in "…" are cut, and "omitted" counts what each list lacks. Effects that are not settled are kept first, then the latest. Ask for less at a time.';

/** A snapshot has a block of its own, as inside JSON its every quote and line break would be escaped. */
export function contentOf(result: ToolResult): McpResult {
  const { image, snapshot, ...rest } = result;
  const text = snapshot === undefined ? [] : [{ type: "text" as const, text: wellFormed(snapshot) }];
  return {
    ...(FAILED.has(result.outcome) && { isError: true }),
    content: [
      { type: "text", text: jsonWithin(rest, MOST_RESULT_TOKENS - estimateTokens(snapshot ?? "")) },
      ...text,
      ...(image === undefined ? [] : [{ type: "image" as const, ...image }]),
    ],
  };
}

export function refusalOf(error: unknown): McpResult {
  const { code = "INTERNAL", details } = error instanceof LaneproofError ? error : {};
  const text = jsonWithin({ code, detail: messageOf(error), details }, MOST_RESULT_TOKENS);
  return { isError: true, content: [{ type: "text", text }] };
}

/** Well-formed JSON of at most `most` tokens. Long strings give way first, then long lists. */
function jsonWithin(data: Data, most: number): string {
  const fits = (text: string): boolean => estimateTokens(text, most) <= most;
  if (fits(JSON.stringify(data))) return JSON.stringify(wellFormed(data));
  const lean = Object.fromEntries(Object.entries(data).filter(([name]) => !BULKY.has(name)));
  return (
    longest(FAIR_CHARACTERS, 4 * most, fits, (characters) => shortened(data, { characters, items: most })) ??
    longest(1, most, fits, (items) => shortened(data, { characters: FAIR_CHARACTERS, items })) ??
    longest(1, FAIR_CHARACTERS, fits, (characters) => shortened(lean, { characters, items: 1 })) ??
    shortened(lean, { characters: FAIR_CHARACTERS, items: 0 })
  );
}

/** The text for the highest cap from `low` to `high` that fits, if any does. */
function longest(
  low: number,
  high: number,
  fits: (text: string) => boolean,
  textFor: (cap: number) => string,
): string | undefined {
  let best: string | undefined;
  for (
    let from = low, to = high, cap = low;
    from <= to;
    cap = Math.min(2 * cap, Math.ceil((from + to) / 2))
  ) {
    const text = textFor(cap);
    if (fits(text)) [best, from] = [text, cap + 1];
    else to = cap - 1;
  }
  return best;
}

function shortened(data: Data, caps: Caps): string {
  const omitted: Record<string, number> = {};
  const cut = (value: unknown, field: string): unknown => {
    if (typeof value === "string") return cutText(value, caps.characters);
    if (typeof value !== "object" || value === null) return value;
    const keep = <Item>(all: Item[], most: number): Item[] => {
      if (all.length > most) omitted[field] = (omitted[field] ?? 0) + all.length - most;
      return mostWanted(all, most);
    };
    if (Array.isArray(value)) {
      // News is told only once, so it gives way last.
      const most = field === "news" && caps.items > 1 ? Math.max(caps.items, FAIR_FIELDS) : caps.items;
      return keep(value, most).map((item) => cut(item, field));
    }
    const entries = keep(Object.entries(value), Math.max(caps.items, FAIR_FIELDS));
    return Object.fromEntries(
      entries.map(([name, item]) => [cutText(name, FAIR_CHARACTERS), cut(item, field)]),
    );
  };
  const fields = Object.entries(data).map(([field, value]) => [field, cut(value, field)]);
  return JSON.stringify(wellFormed({ ...Object.fromEntries(fields), shortened: SHORTENED, omitted }));
}

function cutText(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** Of effects, those in doubt and then the latest. Of any other list, the first. They keep their order. */
function mostWanted<Item>(all: Item[], most: number): Item[] {
  if (all.length <= most) return all;
  if (!isEffect(all[0])) return all.slice(0, most);
  const inDoubt = (item: Item): boolean =>
    isEffect(item) && (UNSETTLED.has(item.state) || item.unheard === true);
  const ranked = [...all.filter((item) => !inDoubt(item)), ...all.filter(inDoubt)];
  const kept = new Set(ranked.slice(ranked.length - most));
  return all.filter((item) => kept.has(item));
}

function isEffect(item: unknown): item is Data {
  return typeof item === "object" && item !== null && "state" in item && "epoch" in item;
}
