import { Type } from "typebox";

export const PAGE_TEXT_RESULT_FIELDS = {
  part: Type.Optional(Type.Integer({ description: "Which part of a long snapshot this is, from 1." })),
  parts: Type.Optional(Type.Integer({ description: "How many parts that snapshot has." })),
};

/** Some MCP clients refuse a result of over 25,000 tokens. */
export const MOST_RESULT_TOKENS = 24_000;

/** Leaves room in a result for its effects and news. */
export const MOST_PART_TOKENS = 18_000;

/** How far back from a part's end a space is looked for, in a line that is longer than a part. */
const WORD_LENGTH = 200;

const LONE_SURROGATE = /\p{Surrogate}/gu;

/** A copy of JSON data with U+FFFD for each half of a surrogate pair, which model APIs refuse. */
export function wellFormed<Value>(value: Value): Value {
  if (typeof value === "string") return value.replace(LONE_SURROGATE, "\uFFFD") as Value;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(wellFormed) as Value;
  return Object.fromEntries(Object.entries(value).map((entry) => entry.map(wellFormed))) as Value;
}

/** A high estimate of a text's tokens, for any model. Counting stops above `most`. */
export function estimateTokens(text: string, most = Infinity): number {
  let tokens = 0;
  for (let at = 0; at < text.length && tokens <= most; at++) tokens += tokensAt(text, at);
  return tokens;
}

/** Cuts a text into parts that give it again when joined. Only a line that no part could hold is cut within. */
export function cutIntoParts(text: string, most = MOST_PART_TOKENS): string[] {
  const parts: string[] = [];
  let start = 0;
  do {
    const end = endOfPart(text, start, most);
    parts.push(text.slice(start, end));
    start = end;
  } while (start < text.length);
  return parts;
}

function endOfPart(text: string, start: number, most: number): number {
  const end = endOfFit(text, start, most);
  if (end === text.length) return end;
  const fitting = text.slice(start, end);
  const line = start + fitting.lastIndexOf("\n") + 1;
  if (line > start) {
    const nextEnd = endOfFit(text, line, most);
    if (nextEnd === text.length || text.slice(line, nextEnd).includes("\n")) return line;
  }
  const word = start + fitting.lastIndexOf(" ") + 1;
  const tidy = Math.max(line, word);
  return tidy > start && end - tidy < WORD_LENGTH ? tidy : end;
}

/** The second half of a surrogate pair costs nothing, so this never ends between the two. */
function endOfFit(text: string, start: number, most: number): number {
  let tokens = 0;
  for (let at = start; at < text.length; at++) {
    // A part has no character before its first.
    tokens += at === start ? Math.max(1, tokensAt(text, at)) : tokensAt(text, at);
    if (tokens > most) return at;
  }
  return text.length;
}

/** No tokenizer spends more than a token on a byte of UTF-8. Only runs of small letters or of spaces are sure to cost less. */
function tokensAt(text: string, at: number): number {
  const code = text.charCodeAt(at);
  const before = text.charCodeAt(at - 1);
  if (code === 0x20) return before === 0x20 ? 0.25 : 1;
  if (isSmallLetter(code)) return isSmallLetter(before) || before === 0x20 ? 0.5 : 1;
  if (code < 0x80) return 1;
  if (code < 0x800) return 2;
  if (isHighSurrogate(code)) return 4;
  return isHighSurrogate(before) && code >= 0xdc00 && code <= 0xdfff ? 0 : 3;
}

function isSmallLetter(code: number): boolean {
  return code >= 0x61 && code <= 0x7a;
}

function isHighSurrogate(code: number): boolean {
  return code >= 0xd800 && code <= 0xdbff;
}
