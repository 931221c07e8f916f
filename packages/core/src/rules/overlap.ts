import { ANY_PORT, type OriginPattern } from "../request/origin.ts";
import type { Conditions } from "../schemas/rule.ts";
import { fits } from "./conditions.ts";
import type { Language, Languages } from "./matching/languages.ts";
import type { Component } from "./matching/pattern-source.ts";
import { patternOf, type Rule } from "./rule.ts";

const COMPONENTS = ["protocol", "port", "hostname", "pathname", "search"] as const;
const PRINTABLE = String.fromCodePoint(...Array.from({ length: 94 }, (_, at) => 0x21 + at));
const HOST_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789-_.:[]";

/** The characters that each part of a URL has, once it is parsed. */
const ALPHABETS: Record<Component, string> = {
  protocol: "htps",
  hostname: HOST_CHARACTERS,
  port: "0123456789",
  pathname: PRINTABLE.replaceAll(/["#<>?`{}\\]/g, ""),
  search: PRINTABLE.replaceAll(/["#<>']/g, ""),
};

/** A URL, as the text of each of `COMPONENTS`. */
type Example = readonly string[];

/** As a URL is written, or as a server reads it that ignores capitals and doubled slashes. */
export type Reading = "exact" | "forgiving";

/** The URLs on one origin that the patterns of some rules all match. */
export class UrlSet {
  readonly #languages: Languages;
  readonly #rules: readonly Rule[];
  readonly #reading: Reading;
  readonly #parts: readonly { readonly component: Component; readonly texts: Language }[];

  constructor(
    languages: Languages,
    { protocol, host, port, wildcard }: OriginPattern,
    rules: readonly Rule[],
    reading: Reading,
  ) {
    const hostname =
      host === ""
        ? ".+"
        : `${wildcard ? String.raw`(?:[\w-]+\.)+` : ""}${host.replaceAll(/[.[\]]/g, "\\$&")}`;
    const possible = {
      protocol: protocol.slice(0, -1),
      port: port === ANY_PORT ? "(?:[1-9][0-9]*)?" : port,
      hostname,
      pathname: "/.*",
      search: ".*",
    };
    this.#languages = languages;
    this.#rules = rules;
    this.#reading = reading;
    // An expression that cannot be compared counts as matching everything here, and nothing in another rule.
    this.#parts = COMPONENTS.map((component) => ({
      component,
      texts: [possible[component], ...rules.flatMap((rule) => this.#sourceOf(rule, component) ?? [])]
        .map((source) => languages.of(source, reading === "forgiving") ?? languages.everything)
        .reduce((a, b) => languages.both(a, b)),
    }));
  }

  /** One of these URLs that none of `others` matches, if there is any. */
  outside(others: readonly Rule[]): Example | undefined {
    // Bit N of a mask is set while the Nth rule matches the parts so far.
    let found = new Map<bigint, Example>([[-1n, []]]);
    for (const { component, texts } of this.#parts) {
      const theirs = others.map((rule) => this.#textsOf(rule, component));
      const examples =
        found.size === 0 ? [] : [...this.#languages.examples(texts, theirs, ALPHABETS[component])];
      if ((this.#languages.budget.steps -= found.size * examples.length + others.length) <= 0)
        return undefined;
      found = new Map(
        [...found].flatMap(([mask, parts]) =>
          examples.map(([more, text]) => [mask & more, [...parts, text]] as const),
        ),
      );
    }
    return found.get(0n);
  }

  matches(rule: Rule, example: Example): boolean {
    return COMPONENTS.every((component, at) =>
      this.#languages.has(this.#textsOf(rule, component), example[at] ?? ""),
    );
  }

  #textsOf(rule: Rule, component: Component): Language {
    const source = this.#sourceOf(rule, component);
    if (source === undefined || this.#rules.some((own) => this.#sourceOf(own, component) === source))
      return this.#languages.everything;
    return this.#languages.of(source, this.#reading === "forgiving") ?? this.#languages.nothing;
  }

  #sourceOf(rule: Rule, component: Component): string | undefined {
    return patternOf(rule)[component === "pathname" ? this.#reading : "exact"].sourceOf(component);
  }
}

export function isAboutWebSockets(rule: Rule): boolean {
  return rule.message !== undefined || patternOf(rule).onlyWebSockets;
}

/** Whether every request that meets the conditions of `narrow` meets those of `wide`. */
export function conditionsImply(narrow: Rule, wide: Rule): boolean {
  const { only } = wide;
  if (only && !narrow.only?.every((name) => only.includes(name))) return false;
  return (["query", "body", "headers", "message"] as const).every((place) => {
    const key = (name: string): string => (place === "headers" ? name.toLowerCase() : name);
    const own = new Map(Object.entries(narrow[place] ?? {}).map(([name, one]) => [key(name), one]));
    return Object.entries(wide[place] ?? {}).every(([name, one]) => implies(own.get(key(name)), one));
  });
}

function implies(narrow: Conditions[string] | undefined, wide: Conditions[string]): boolean {
  if (narrow === undefined) return false;
  if (typeof wide === "boolean") return wide === (narrow !== false);
  // A `*` of the narrow text fits only into a `*` of the wide one, so it can be taken as a letter.
  const patterns = [wide].flat().map((one) => String(one).split("*"));
  return (
    typeof narrow !== "boolean" &&
    [narrow].flat().every((text) => patterns.some((parts) => fits(parts, String(text))))
  );
}
