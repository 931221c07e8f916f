/** The parts of a URL that rules match. */
export type Component = "protocol" | "hostname" | "port" | "pathname" | "search";

/** What a `:name` stands for. */
const SEGMENT: Readonly<Partial<Record<Component, string>>> = { hostname: "[^.]+?", pathname: "[^/]+?" };
const TEXT = /(?:\\.|[^\\{}:(*+?])*/sy;
const NAME = /:[$_\p{ID_Start}](?:[$\p{ID_Continue}]|\u200C|\u200D)*/uy;
const MODIFIER = /[*+?]/y;

interface Part {
  readonly prefix: string;
  readonly name: string;
  /** A regular expression, or empty for a part that is only text. */
  readonly value: string;
  readonly suffix: string;
  readonly modifier: string;
}

/**
 * The regular expression that the URLPattern standard makes of one component, and the names of its groups.
 * `pattern` must be as a `URLPattern` gives it back, and so is valid and canonical. The polyfill keeps its own expression private.
 */
export function sourceOf(pattern: string, component: Component): { source: string; names: string[] } {
  const parts = partsOf(pattern, component);
  let unnamed = 0;
  return {
    source: `^${parts.map(expressionOf).join("")}$`,
    names: parts.filter(({ value }) => value !== "").map(({ name }) => name || String(unnamed++)),
  };
}

function partsOf(pattern: string, component: Component): Part[] {
  let at = 0;
  const take = (token: RegExp): string => {
    token.lastIndex = at;
    const [text = ""] = token.exec(pattern) ?? [];
    at += text.length;
    return text;
  };
  const variable = (): Pick<Part, "name" | "value"> => {
    const name = take(NAME).slice(1);
    const start = at;
    if (pattern[at] === "(") {
      at = groupEnd(pattern, at);
      return { name, value: pattern.slice(start + 1, at - 1) };
    }
    return { name, value: name === "" ? take(/\*/y) && ".*" : (SEGMENT[component] ?? "[^]+?") };
  };
  const parts: Part[] = [];
  while (at < pattern.length) {
    const text = take(TEXT);
    const braced = take(/\{/y) !== "";
    const slash = component === "pathname" && !braced && at < pattern.length && text.endsWith("/") ? "/" : "";
    parts.push({ ...NO_PART, prefix: text.slice(0, text.length - slash.length) });
    const prefix = braced ? take(TEXT) : slash;
    const named = variable();
    const suffix = braced ? take(TEXT) : "";
    take(/\}/y);
    parts.push({ prefix, ...named, suffix, modifier: take(MODIFIER) });
  }
  return parts;
}

const NO_PART: Part = { prefix: "", name: "", value: "", suffix: "", modifier: "" };

function groupEnd(pattern: string, start: number): number {
  let depth = 0;
  let at = start;
  do {
    const character = pattern[at++];
    if (character === "\\") at++;
    else depth += Number(character === "(") - Number(character === ")");
  } while (depth > 0 && at < pattern.length);
  return at;
}

function expressionOf(part: Part): string {
  const { value, modifier } = part;
  const [prefix, suffix] = [literal(part.prefix), literal(part.suffix)];
  if (value === "") return modifier === "" ? prefix : `(?:${prefix})${modifier}`;
  if (modifier === "" || modifier === "?") return `(?:${prefix}(${value})${suffix})${modifier}`;
  if (prefix + suffix === "") return `((?:${value})${modifier})`;
  return `(?:${prefix}((?:${value})(?:${suffix}${prefix}(?:${value}))*)${suffix})${modifier === "*" ? "?" : ""}`;
}

function literal(text: string): string {
  return text.replace(/\\(.)/gs, "$1").replace(/[.+*?^${}()[\]|/\\]/g, "\\$&");
}
