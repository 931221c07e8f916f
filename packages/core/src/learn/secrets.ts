import { generalised, selectorTest } from "../request/action.ts";
import { formFields } from "../request/fields.ts";
import { isCredential } from "../request/masking.ts";
import { headerOf, type Outgoing } from "../request/outgoing.ts";
import type { ParsedRequest } from "../request/parse.ts";
import { holdsToken } from "../request/path-tokens.ts";
import { readPath } from "../request/spelling.ts";
import { looksRandom, wordsOf } from "../request/vocabulary.ts";
import type { Recording } from "./recording.ts";
import { suggestsProse } from "./words.ts";

const SHORTEST = 3;
/** A shorter text turns up inside other words by chance. */
const SHORTEST_PART = 8;
/** A shorter cookie is a setting, like "list" or "en". */
const SHORTEST_COOKIE = 8;
const MOST_CHARACTERS = 200;

/** Knows the passwords, tokens, cookies and typed text of a recording, to keep them out of what is written. */
export class Secrets {
  /** Both are folded, so that `Winter sale` is found in `winter-sale`. */
  readonly #hidden = new Set<string>();
  readonly #typed = new Set<string>();
  readonly #parts: readonly string[];
  readonly #prose = new Set<string>();

  constructor({ url, observations, typed }: Recording) {
    // The user "admin" must not hide the path /admin/, which the site used before anybody typed it.
    const firstUse = new Map(readPath(url.pathname).resolved.map((word) => [folded(word), -Infinity]));
    for (const { request, at } of observations)
      for (const word of ownWordsOf(request).map((one) => folded(one)))
        if (!firstUse.has(word)) firstUse.set(word, at);
    const add = (set: Set<string>, text: string, at: number): void => {
      const word = folded(text);
      if (word.length >= SHORTEST && (firstUse.get(word) ?? Infinity) >= at) set.add(word);
    };
    for (const { text, at } of typed) {
      add(this.#hidden, text, at);
      add(this.#typed, text, at);
    }
    for (const { request, at } of observations) {
      for (const text of credentialsOf(request)) add(this.#hidden, text, at);
      for (const { key, value } of request.body.fields)
        if (suggestsProse(key) && value.length >= SHORTEST_PART) add(this.#prose, value, at);
    }
    this.#parts = [...this.#hidden].filter((one) => one.length >= SHORTEST_PART);
  }

  hides(text: string): boolean {
    const word = folded(text);
    return this.#hidden.has(word) || this.#parts.some((part) => word.includes(part));
  }

  /** Whether a request says something that somebody typed. */
  carriesTyping({ body }: ParsedRequest): boolean {
    const long = [...this.#typed].filter((one) => one.length >= SHORTEST_PART);
    return body.fields.some(({ value }) => {
      const word = folded(value, Infinity);
      return this.#typed.has(word) || long.some((part) => word.includes(part));
    });
  }

  /** Whether a value, or a field's name, is one of the application's own words and may be written. */
  isPlainWord(text: string): boolean {
    return (
      /^[A-Za-z_$/][\w.:/$-]{0,79}$/.test(text) &&
      !this.hides(text) &&
      text.split(/[./]/).every((part) => !mayBeRandom(part) && !this.hides(part))
    );
  }

  /** Whether a segment of a path names a record or grants access, so that a rule must leave it open. */
  isVariable(segment: string, before: string | undefined): boolean {
    const [decoded = segment] = readPath(segment).apart;
    return (
      !/^[\w.~$:-]{0,60}$/.test(segment) ||
      generalised(segment) !== segment ||
      mayBeRandom(segment) ||
      this.hides(decoded) ||
      this.hides(decoded.replace(/\.\w{1,6}$/, "")) ||
      /^(tokens?|keys?|secrets?|invites?|reset|share|s|hooks?|webhooks?)$/i.test(before ?? "")
    );
  }

  /** A page's words, on one line of plain characters, with "…" for whatever may be private. */
  scrubbed(text: string): string {
    const words = text.split(/[\s\p{C}]+/u).filter(Boolean);
    const kept = words.map((word) => (mayBeRandom(word) || /@|\d{5}/.test(word) ? "…" : word));
    for (let from = 0; from < words.length; from++) {
      for (let to = from + 1; to <= words.length; to++) {
        const phrase = folded(words.slice(from, to).join(""));
        if (this.#hidden.has(phrase) || this.#prose.has(phrase)) kept.fill("…", from, to);
      }
    }
    const line = kept.map((word) => (this.hides(word) ? "…" : word)).join(" ");
    // A long text is cut short on a control, and is then found only by its beginning.
    const cut = folded(line).slice(-2 * SHORTEST_PART);
    const endsInSecret = cut.length === 2 * SHORTEST_PART && this.#parts.some((part) => part.includes(cut));
    return endsInSecret || this.hides(line) ? "…" : line.replace(/…( …)+/g, "…");
  }
}

/** Stricter than `looksRandom`: here a false alarm costs only a wider pattern, or a rule that is off. */
function mayBeRandom(text: string): boolean {
  return (
    looksRandom(text) ||
    holdsToken(text) ||
    (text.length >= 6 && /\d[a-z]+\d|\d{4}/i.test(text)) ||
    /^(?=.*\d).{16}/.test(text)
  );
}

function folded(text: string, most = MOST_CHARACTERS): string {
  return text
    .slice(0, most)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "");
}

function ownWordsOf({ url, query, body, socket }: ParsedRequest): string[] {
  const fields = [...query, ...body.fields];
  return [
    ...readPath(url.pathname).resolved,
    ...fields.flatMap(({ key }) => key.split(".")),
    ...fields.filter(selectorTest(fields, socket !== undefined)).map(({ value }) => value),
  ];
}

function credentialsOf(request: Outgoing & Pick<ParsedRequest, "query" | "body">): string[] {
  const cookies = formFields(headerOf(request, "cookie").replace(/; */g, "&"));
  const headers = Object.keys(request.headers ?? {}).filter(
    (name) => name !== "cookie" && isCredential(name),
  );
  return [
    ...cookies.map(({ value }) => value).filter((value) => value.length >= SHORTEST_COOKIE),
    ...headers.map((name) => headerOf(request, name).split(" ").at(-1) ?? ""),
    ...[...request.query, ...request.body.fields]
      .filter(({ key, value }) => isCredential(key) && !/^(true|false|null)$/.test(value))
      .filter(({ key }) => wordsOf(key).at(-1) !== "type")
      .map(({ value }) => value),
  ];
}
