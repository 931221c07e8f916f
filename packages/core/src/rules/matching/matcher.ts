import { URLPattern } from "urlpattern-polyfill/urlpattern";
import type { Budget, Truth } from "./budget.ts";
import { type Component, sourceOf } from "./pattern-source.ts";
import { compileExpression, type Expression } from "./program.ts";
import { match, type Subject } from "./run.ts";

const COMPONENTS: readonly Component[] = ["protocol", "hostname", "port", "pathname", "search"];
const ANYTHING = new URLPattern({});

/** The parts of a URL as URLPattern spells them before it matches. Nothing if they are no URL's. */
export type Canonical = Readonly<Record<Component, Subject>> | undefined;

export function canonical(parts: Partial<Record<Component, string>>): Canonical {
  const found = ANYTHING.exec(parts);
  if (!found) return undefined;
  const subjects = COMPONENTS.map((name) => [
    name,
    { text: found[name].input, lower: found[name].input.toLowerCase() },
  ]);
  return Object.fromEntries(subjects) as Canonical;
}

/** The same for each of many queries. The polyfill would take ten times as long. */
export function canonicalSearches(searches: readonly string[]): Canonical[] {
  const empty = canonical({});
  const url = new URL("https://any.invalid");
  return [...new Set(searches)].map((search) => {
    const text = /^[\w=.-]*$/.test(search)
      ? search
      : Object.assign(url, { search: search.replace(/^\?/, "") }).search.slice(1);
    return empty && { ...empty, search: { text, lower: text.toLowerCase() } };
  });
}

/** Matches what a `URLPattern` matches, without its regular expressions, whose time can grow with any power of a URL's length. */
export class Matcher {
  readonly #patterns: readonly (readonly [Component, string])[];
  readonly #ignoreCase: boolean;
  readonly #sources: Partial<Record<Component, string>> = {};
  readonly #compiled = new Map<Component, { expression: Expression; names: string[] }>();

  /** Throws a `TypeError` for what is no URLPattern. */
  constructor(parts: Partial<Record<Component, string>>, { ignoreCase = false } = {}) {
    const pattern = new URLPattern(parts);
    this.#patterns = COMPONENTS.flatMap((name) =>
      pattern[name] === "*" ? [] : [[name, pattern[name]] as const],
    );
    this.#ignoreCase = ignoreCase;
  }

  test(url: Canonical, budget: Budget): Truth {
    const groups = this.groups(url, budget);
    return typeof groups === "string" ? groups : "yes";
  }

  /** What the `:names` of the path stand for. */
  groups(url: Canonical, budget: Budget): Record<string, string | undefined> | "no" | "unknown" {
    if (url === undefined) return "no";
    let groups = {};
    for (const [component, pattern] of this.#patterns) {
      if (budget.steps < 0) return "unknown";
      const { expression, names } = this.#compiled.get(component) ?? this.#compile(component, pattern);
      const found = match(expression, url[component], budget);
      if (typeof found === "string") return found;
      if (component === "pathname") groups = Object.fromEntries(names.map((name, at) => [name, found[at]]));
    }
    return groups;
  }

  /** The regular expression of one part. Undefined where anything matches. */
  sourceOf(component: Component): string | undefined {
    const pattern = this.#patterns.find(([name]) => name === component)?.[1];
    if (pattern !== undefined) this.#sources[component] ??= sourceOf(pattern, component).source;
    return this.#sources[component];
  }

  #compile(component: Component, pattern: string): { expression: Expression; names: string[] } {
    const { source, names } = sourceOf(pattern, component);
    const fold = this.#ignoreCase && (component === "pathname" || component === "search");
    const compiled = { expression: compileExpression(source, fold), names };
    this.#compiled.set(component, compiled);
    return compiled;
  }
}
