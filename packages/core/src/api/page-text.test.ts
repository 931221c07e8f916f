import fc from "fast-check";
import { expect, test } from "vitest";
import { cutIntoParts, estimateTokens, MOST_PART_TOKENS, wellFormed } from "./page-text.ts";

test("parts fit, are well-formed, and give the text again when joined", () => {
  const unit = fc.constantFrom("a", "word ", " ", "\n", "漢", "😀", "é", "7", "x".repeat(90));
  fc.assert(
    fc.property(
      fc.string({ unit, maxLength: 300, size: "max" }),
      fc.integer({ min: 4, max: 80 }),
      (text, most) => {
        const parts = cutIntoParts(text, most);
        expect(parts.join("")).toBe(text);
        expect(parts.filter((part) => !part.isWellFormed() || estimateTokens(part) > most)).toEqual([]);
      },
    ),
  );
});

test("a line that fits in a part is never cut", () => {
  const lines = Array.from({ length: 5000 }, (_, n) => `- link "${"行".repeat(n % 300)}" [ref=e${n}]\n`);
  expect(cutIntoParts(lines.join("")).flatMap((part) => part.split(/(?<=\n)/))).toEqual(lines);
});

test("a huge line starts in the part before it, and is cut between words", () => {
  const parts = cutIntoParts(`- heading\n- text: ${"some [ref=e1] ".repeat(10_000)}`);
  expect(parts[0]).toMatch(/^- heading\n- text: some/);
  expect(parts.filter((part) => !part.endsWith(" "))).toEqual([]);
});

test.each(["漢", "😀", "ж", "7", "aB3+"])(
  "a part of %s has no more bytes than it may have tokens",
  (unit) => {
    const sizes = cutIntoParts(unit.repeat(50_000)).map((part) => new TextEncoder().encode(part).length);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(MOST_PART_TOKENS);
  },
);

test("half of a surrogate pair is replaced in every string and key, and a whole pair stays", () => {
  expect(wellFormed({ "k\ud83d": ["😀\ud83d", { a: "\ude00b", n: 1, z: null }] })).toEqual({
    "k\uFFFD": ["😀\uFFFD", { a: "\uFFFDb", n: 1, z: null }],
  });
});
