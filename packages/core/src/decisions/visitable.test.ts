import fc from "fast-check";
import { expect, test } from "vitest";
import { said } from "../errors/error.harness.ts";
import { barred } from "../policy/authority.ts";
import { matchOrigin, type Origin, parseOriginPattern } from "../request/origin.ts";
import {
  hasCookie,
  hasOrigin,
  hasStorageKey,
  originIn,
  outsideTheLane,
  visitableWithin,
} from "./visitable.ts";

const lane = ["https://shop.corp.example", "https://*.cdn.example"].map(parseOriginPattern);

test.each([
  ["shop.corp.example", true],
  ["SHOP.corp.example", true],
  [".corp.example", true],
  ["a.cdn.example", true],
  [".cdn.example", true],
  ["corp.example", false],
  ["cdn.example", false],
  ["bank.corp.example", false],
  [".bank.corp.example", false],
  ["xshop.corp.example", false],
  ["bank.example/.cdn.example", false],
  ["bank.example#.cdn.example", false],
  ["", false],
  [".orp.example", false],
  ["%", false],
])("a cookie of %j is the lane's: %s", (domain, own) => expect(hasCookie(lane, { domain })).toBe(own));

test("a partitioned cookie belongs to the site that was at the top", () => {
  const under = (topLevelSite) =>
    hasCookie(lane, { domain: "a.cdn.example", partitionKey: { topLevelSite } });
  expect(["https://corp.example", "https://bank.example", "null"].map(under)).toEqual([true, false, false]);
});

test.each([
  ["https://shop.corp.example", true],
  ["https://shop.corp.example/", true],
  ["https://a.cdn.example/^0https://corp.example", true],
  ["https://shop.corp.example/^31", true],
  ["https://a.cdn.example/^0https://bank.example", false],
  ["https://shop.corp.example:8443/", false],
  ["http://shop.corp.example/", false],
  ["https://shop.corp.example\\@bank.example/", false],
  ["blob:https://shop.corp.example/1", false],
  ["https://a.cdn.example/^31^0https://bank.example", false],
  ["https://shop.corp.example:443/", false],
  ["https://a!b.cdn.example/", false],
  ["*", false],
  ["", false],
])("the storage of %j is the lane's: %s", (key, own) => expect(hasStorageKey(lane, key)).toBe(own));

test("an origin is visitable just if the declaration and every layer allow it", () => {
  const host = fc
    .array(fc.constantFrom("a", "b"), { minLength: 1, maxLength: 3 })
    .map((labels) => labels.join("."));
  const patterns = fc.array(
    fc
      .tuple(fc.constantFrom("", "*."), host)
      .map(([star, name]) => parseOriginPattern(`https://${star}${name}`)),
  );
  fc.assert(
    fc.property(patterns, fc.array(patterns, { maxLength: 2 }), host, (allow, layers, name) => {
      const matches = (list) => matchOrigin(list, `https://${name}` as Origin) !== "none";
      const authority = { kind: "limited", layers: layers.map((list) => ({ allow: list })) };
      expect(matches(visitableWithin(authority, allow))).toBe([allow, ...layers].every(matches));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each(["http://a.example", "https://a.example:8443", "http://[2001:db8::1]:8080"])(
  "the storage of %s can be a lane's",
  (origin) => {
    expect(hasStorageKey([parseOriginPattern(origin)], `${origin}/`)).toBe(true);
  },
);

test("a barred lane keeps its origins", () => {
  expect(visitableWithin(barred("Revoked."), lane)).toEqual(lane);
});

test("a blob has the origin of the page that made it, and what is no web address has none", () => {
  const addresses = [
    "blob:https://shop.corp.example/1",
    "htblob:tps://shop.corp.example/",
    "about:blank",
    "x",
  ];
  expect(addresses.map(originIn)).toEqual(["https://shop.corp.example", undefined, undefined, undefined]);
  expect(addresses.map((address) => hasOrigin(lane, address))).toEqual([true, false, false, false]);
});

test("the refusal of another origin names it, if it is known", () => {
  expect(said(outsideTheLane("https://bank.example"))).toContain(
    "ORIGIN_DENIED: This lane may not visit https://bank.example,",
  );
  expect(said(outsideTheLane(undefined))).toContain("may not visit that origin,");
});

test("a layer narrows a declared wildcard to its own origins below it", () => {
  const allow = ["https://a.cdn.example", "https://bank.example"].map(parseOriginPattern);
  expect(visitableWithin({ kind: "limited", layers: [{ allow }] }, lane)).toEqual([allow[0]]);
});
