import { type AST, RegExpParser } from "@eslint-community/regexpp";
import type { Budget } from "./budget.ts";

type Shape =
  | { readonly kind: "character"; readonly test: RegExp; readonly next: Language }
  | { readonly kind: "any" | "all"; readonly parts: readonly Language[] }
  | { readonly kind: "not"; readonly part: Language }
  | { readonly kind: "loop"; body?: Language }
  | { readonly kind: "end" };

/** A set of texts. `after` remembers what is left of it after each first character: its Brzozowski derivative. */
export type Language = Shape & { readonly id: number; readonly after: Map<string, Language> };

/** Repeats like `\d{4}` are written out, up to this many characters in one expression. */
const MOST_WRITTEN_OUT = 4000;

class Unsupported extends Error {}

/** Compares regular expressions as the sets of texts that they match. All work is charged to one budget. */
export class Languages {
  readonly budget: Budget = { steps: 0 };
  readonly #joined = new Map<string, Language>();
  readonly #sources = new Map<string, Language | undefined>();
  readonly #examples = new Map<string, ReadonlyMap<bigint, string>>();
  #count = 0;
  #limit = 0;
  #flags = "u";
  readonly nothing: Language = this.#make({ kind: "any", parts: [] });
  readonly everything: Language = this.#make({ kind: "all", parts: [] });
  readonly #end = this.#make({ kind: "end" });

  /** What `source` matches as a whole. Undefined if it has a backreference, a lookbehind, `\b` or a huge repeat. */
  of(source: string, ignoreCase = false): Language | undefined {
    this.#flags = ignoreCase ? "ui" : "u";
    const key = `${this.#flags}/${source}`;
    if (this.#sources.has(key)) return this.#sources.get(key);
    const text = source.replace(/^\^/, "");
    let language: Language | undefined;
    try {
      this.#limit = MOST_WRITTEN_OUT;
      language = this.#either(
        new RegExpParser().parsePattern(text, 0, text.length, { unicode: true }),
        this.#end,
      );
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
    }
    this.budget.steps -= MOST_WRITTEN_OUT - this.#limit;
    this.#sources.set(key, language);
    return language;
  }

  both(a: Language, b: Language): Language {
    return this.#join("all", [a, b]);
  }

  has(language: Language, text: string): boolean {
    let rest = language;
    for (const character of text) {
      if (rest === this.nothing || rest === this.everything) break;
      rest = this.#after(rest, character);
    }
    return this.#hasEmptyText(rest);
  }

  /**
   * Sorts the texts of `within` by which of `others` have them. It gives each such set as a bit mask, with its
   * shortest text. It stops at a text that none of them has, or when the budget runs out.
   */
  examples(within: Language, others: readonly Language[], alphabet: string): ReadonlyMap<bigint, string> {
    const keyOf = (languages: readonly Language[]): string => languages.map(({ id }) => id).join();
    const question = `${keyOf([within, ...others])} ${alphabet}`;
    const known = this.#examples.get(question);
    if (known) return known;
    const examples = new Map<bigint, string>();
    // Iterating over a map also visits what is added meanwhile, so this is a breadth-first search.
    const states = new Map([[keyOf([within, ...others]), { text: "", own: within, theirs: others }]]);
    for (const { text, own, theirs } of states.values()) {
      if (this.#hasEmptyText(own)) {
        const mask = theirs.reduce(
          (sum, one, bit) => (this.#hasEmptyText(one) ? sum | (1n << BigInt(bit)) : sum),
          0n,
        );
        if (!examples.has(mask)) examples.set(mask, text);
      }
      if (examples.has(0n) || this.budget.steps <= 0) break;
      for (const character of alphabet) {
        const rest = this.#after(own, character);
        if (rest === this.nothing) continue;
        const next = theirs.map((one) => this.#after(one, character));
        const key = keyOf([rest, ...next]);
        if (!states.has(key)) states.set(key, { text: text + character, own: rest, theirs: next });
      }
    }
    if (this.budget.steps > 0) this.#examples.set(question, examples);
    return examples;
  }

  #after(language: Language, character: string, loops: readonly Language[] = []): Language {
    if (this.budget.steps-- <= 0 || loops.includes(language)) return this.nothing;
    const known = language.after.get(character);
    if (known) return known;
    const derived = this.#derive(language, character, loops);
    if (loops.length === 0 && this.budget.steps > 0) language.after.set(character, derived);
    return derived;
  }

  /** `loops` are those that were entered with no character taken. Entering one again would add nothing. */
  #derive(language: Language, character: string, loops: readonly Language[]): Language {
    switch (language.kind) {
      case "character":
        return language.test.test(character) ? language.next : this.nothing;
      case "end":
        return this.nothing;
      case "not":
        return this.#not(this.#after(language.part, character, loops));
      case "loop":
        return this.#after(language.body ?? this.nothing, character, [...loops, language]);
      default:
        return this.#join(
          language.kind,
          language.parts.map((part) => this.#after(part, character, loops)),
        );
    }
  }

  #hasEmptyText(language: Language, loops: readonly Language[] = []): boolean {
    if (this.budget.steps-- <= 0 || loops.includes(language)) return false;
    switch (language.kind) {
      case "not":
        return !this.#hasEmptyText(language.part, loops);
      case "loop":
        return this.#hasEmptyText(language.body ?? this.nothing, [...loops, language]);
      case "any":
        return language.parts.some((part) => this.#hasEmptyText(part, loops));
      case "all":
        return language.parts.every((part) => this.#hasEmptyText(part, loops));
      default:
        return language.kind === "end";
    }
  }

  #either({ alternatives }: { alternatives: readonly AST.Alternative[] }, next: Language): Language {
    return this.#join(
      "any",
      alternatives.map(({ elements }) =>
        elements.reduceRight((rest, node) => this.#element(node, rest), next),
      ),
    );
  }

  #element(node: AST.Element, next: Language): Language {
    if (this.#limit-- <= 0 || node.type === "Backreference") throw new Unsupported();
    switch (node.type) {
      case "Quantifier":
        return this.#repeat(node, next);
      case "Group":
      case "CapturingGroup":
        if (node.type === "Group" && node.modifiers) throw new Unsupported();
        return this.#either(node, next);
      case "Assertion": {
        if (node.kind === "end") return this.both(this.#end, next);
        if (node.kind !== "lookahead") throw new Unsupported();
        const ahead = this.#either(node, this.everything);
        return this.both(node.negate ? this.#not(ahead) : ahead, next);
      }
      default:
        return this.#make({ kind: "character", test: new RegExp(node.raw, this.#flags), next });
    }
  }

  #repeat({ element, min, max }: AST.Quantifier, next: Language): Language {
    let rest = next;
    if (max === Infinity) {
      const loop = this.#make({ kind: "loop" });
      rest = Object.assign(loop, { body: this.#join("any", [this.#element(element, loop), next]) });
    } else {
      for (let round = min; round < max; round++)
        rest = this.#join("any", [this.#element(element, rest), next]);
    }
    for (let round = 0; round < min; round++) rest = this.#element(element, rest);
    return rest;
  }

  /** Equal combinations are one object, which is what lets a search end. */
  #join(kind: "any" | "all", given: readonly Language[]): Language {
    const [neutral, deciding] =
      kind === "any" ? [this.nothing, this.everything] : [this.everything, this.nothing];
    if (given.includes(deciding)) return deciding;
    const parts = [...new Set(given.flatMap((part) => (part.kind === kind ? part.parts : part)))];
    this.budget.steps -= parts.length;
    if (parts.length <= 1) return parts[0] ?? neutral;
    parts.sort((a, b) => a.id - b.id);
    return this.#once(`${kind} ${parts.map(({ id }) => id).join()}`, { kind, parts });
  }

  #not(part: Language): Language {
    if (part === this.nothing) return this.everything;
    return part === this.everything ? this.nothing : this.#once(`not ${part.id}`, { kind: "not", part });
  }

  #once(key: string, shape: Shape): Language {
    const language = this.#joined.get(key) ?? this.#make(shape);
    this.#joined.set(key, language);
    return language;
  }

  #make(shape: Shape): Language {
    return { ...shape, id: this.#count++, after: new Map() };
  }
}
