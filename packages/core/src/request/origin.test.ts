import fc from "fast-check";
import { expect, test } from "vitest";
import { ORIGINS, patternLists, patterns } from "./origin.harness.ts";
import {
  formatOriginPattern,
  intersectionOf,
  isCovered,
  matchOrigin,
  originOf,
  overlaps,
  parseOriginPattern,
  patternOfOrigin,
} from "./origin.ts";

test.each([
  ["https://a.example", "https://a.example/x", "exact"],
  ["https://a.example", "wss://a.example/x", "exact"],
  ["https://a.example:443", "https://A.EXAMPLE/", "exact"],
  ["https://bücher.example", "https://xn--bcher-kva.example/", "exact"],
  ["http://[::1]:8080", "http://[0:0:0:0:0:0:0:1]:8080/", "exact"],
  ["http://127.0.0.1", "http://0x7f.1/", "exact"],
  ["https://a.example", "http://a.example/", "none"],
  ["https://a.example", "ws://a.example/", "none"],
  ["https://a.example", "https://a.example:8443/", "none"],
  ["https://a.example", "https://b.a.example/", "none"],
  ["https://a.example", "https://a.example.evil.example/", "none"],
  ["https://a.example", "https://a.example@evil.example/", "none"],
  ["https://*.a.example", "https://b.a.example/", "wildcard"],
  ["https://*.a.example:8443", "https://c.b.a.example:8443/", "wildcard"],
  ["https://*.a.example", "https://a.example/", "none"],
  ["https://*.a.example", "https://.a.example/", "none"],
  ["https://*.a.example", "https://evila.example/", "none"],
  ["https://*.a.example", "https://b.a.example:8443/", "none"],
  ["http://localhost:*", "http://localhost/", "exact"],
  ["http://localhost:*/", "ws://localhost:5173/", "exact"],
  ["http://localhost:*", "https://localhost:5173/", "none"],
  ["http://[::1]:*", "http://[::1]:5173/", "exact"],
  ["http://*.localhost:3000", "http://a.localhost:3000/", "exact"],
  ["http://*.localhost", "http://a.localhost:3000/", "none"],
  ["http://*.localhost.example:*", "http://a.localhost.example:3000/", "wildcard"],
  ["private:https://*.a.example", "https://b.a.example/", "exact"],
  ["private:https://*.a.example", "https://a.example/", "none"],
])("%s against %s is %s", (pattern, url, match) => {
  expect(matchOrigin([parseOriginPattern(pattern)], originOf(new URL(url)))).toBe(match);
});

test("patterns compare as the sets of origins that they match", () => {
  const setOf = (list) => ORIGINS.filter((origin) => matchOrigin(list, origin) !== "none");
  fc.assert(
    fc.property(patterns, patternLists, patternLists, (one, some, more) => {
      const [own, theirs] = [setOf([one]), setOf(some)];
      expect(parseOriginPattern(formatOriginPattern(one))).toEqual(one);
      expect(isCovered(one, some)).toBe(own.every((origin) => theirs.includes(origin)));
      expect(overlaps(some, one)).toBe(own.some((origin) => theirs.includes(origin)));
      expect(setOf(intersectionOf(some, more))).toEqual(
        setOf(more).filter((origin) => theirs.includes(origin)),
      );
    }),
    { seed: 1, numRuns: 200 },
  );
});

test.each([
  "https://*.example",
  "https://a,b",
  "https://a;localhost",
  "https://a:*",
  "https://a/",
  "a.example",
])("%s, chosen by a page, is not one origin", (text) =>
  expect([patternOfOrigin(text), patternOfOrigin("https://a")?.host]).toEqual([undefined, "a"]),
);

test("a pattern has one spelling", () => {
  expect(formatOriginPattern(parseOriginPattern(" HTTPS://*.Shop.Example:443/ "))).toBe(
    "https://*.shop.example",
  );
});

test.each([
  ["shop.example", "write it like https://shop.example"],
  ["*", "is not an origin"],
  ["https://*", "no valid host"],
  ["https://a.*.example", "no valid host"],
  ["https://%2a.example", "no valid host"],
  ["https://a.example,b.example", "no valid host"],
  ["https://a.example:99999", "no valid host"],
  ["https://a.example:80:*", "no valid host"],
  ["https://a.example:8*", "no valid host"],
  ["https://*:*", "--allow-public"],
  ["https://a.example:*/*", "write https://a.example:*."],
  ["https://*.127.0.0.1", "list each address"],
  ["https://a.example/cart", "write https://a.example."],
  ["file:///etc", "not a web origin"],
])("%s is refused with the fix", (text, message) => {
  expect(() => parseOriginPattern(text)).toThrow(message);
});

test.each(["https://kim:hunter2@a.example", "kim:hunter2@a.example", "https://a.example/?key=hunter2"])(
  "the refusal of %s repeats no secret",
  (text) => {
    expect(() => parseOriginPattern(text)).toThrow(/^(?!.*hunter2)/);
  },
);
