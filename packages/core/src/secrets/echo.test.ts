import fc from "fast-check";
import { expect, test } from "vitest";
import { canBeMasked, echoOf, isDistinctive, maskEchoes } from "./echo.ts";
import { MOST_SECRET_CHARACTERS } from "./secret.ts";

const bytes = (text) => Buffer.from(text).toString("latin1");
const NAMED = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#x27;" };
const html = (text) => text.replace(/[&<>"']/g, (sign) => NAMED[sign]);
const json = (text) => JSON.stringify(text).slice(1, -1);
const form = (text) => String(new URLSearchParams({ a: text })).slice(2);
const ESCAPES = {
  none: (text) => text,
  html,
  json,
  form,
  "every character as a number": (text) => Array.from(text, (one) => `&#${one.codePointAt(0)};`).join(""),
  "JSON in ASCII": (text) =>
    json(text).replace(/[^ -~]|[<>&]/g, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`),
  "URL twice": (text) => encodeURIComponent(encodeURIComponent(text)),
  "JSON in HTML": (text) => html(json(text)),
  "JSON in JSON": (text) => json(json(text)),
  "HTML in JSON": (text) => json(html(text)),
  "JSON in a URL": (text) => encodeURIComponent(json(text)),
};
const values = fc
  .array(fc.constantFrom(..."aZ7 &<>\"'\\/%+=;#\n\té€".split(""), "😀"), { minLength: 1, maxLength: 12 })
  .map((middle) => `Start${middle.join("")}end`);

test.each(Object.entries(ESCAPES))("an echo is masked under the escape: %s", (_name, escape) => {
  fc.assert(
    fc.property(values, (value) => {
      expect(maskEchoes(bytes(`(${escape(value)})`), [echoOf(value)], "*").masked).toBe("(*)");
    }),
    { numRuns: 50 },
  );
});

test("an echo is masked in base64, wherever in the encoded text it starts", () => {
  const value = "s3cret?>>~ é&";
  for (const before of ["", "a", "ab"]) {
    for (const inner of [value, form(value)]) {
      for (const alphabet of ["base64", "base64url"]) {
        const encoded = encodeURIComponent(Buffer.from(`${before}${inner}"}`).toString(alphabet));
        expect(maskEchoes(encoded, [echoOf(value)], "*").masked).toMatch(/^.{0,3}\*.{0,12}$/);
      }
    }
  }
});

test("an echo is masked wherever a stream is split, and a whole line is not held back", () => {
  const echoes = [echoOf("s3cret&é")];
  const text = bytes(`a\n${"b".repeat(500)}s3cret&amp;é c s3cret%26%C3%A9\n`);
  for (let at = 0; at < text.length; at++) {
    const first = maskEchoes(text.slice(0, at), echoes, "*", false);
    const second = maskEchoes(first.rest + text.slice(at), echoes, "*", false);
    expect(first.masked + second.masked).toBe(`a\n${"b".repeat(500)}* c *\n`);
  }
});

test.each(["a7", "€!", "\\", '\\"'])("the longest secret made of %s is masked", (unit) => {
  const value = unit.repeat(MOST_SECRET_CHARACTERS / unit.length);
  expect(maskEchoes(bytes(`(${json(value)})`), [echoOf(value)], "*").masked).toBe("(*)");
});

test("a word that pages are full of is not masked", () => {
  expect(["admin", "Password", "ada-l", "hunter2"].map((one) => canBeMasked(one, "ada-l"))).toEqual([
    false,
    false,
    false,
    true,
  ]);
});

test("a value that a page could hold by chance is not distinctive", () => {
  expect(["wordpress", "password1", "12345678", "a1-b2"].filter(isDistinctive)).toEqual([]);
  expect(["Summer24", "correcthorsebattery", "x7!kQ2pz"].every(isDistinctive)).toBe(true);
});
