import fc from "fast-check";
import { expect, test } from "vitest";
import { matchOrigin, type Origin, parseOriginPattern } from "../request/origin.ts";
import { hasCookie, hasStorageKey, visitableWithin } from "./visitable.ts";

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
])("a cookie of %j is the lane's: %s", (domain, own) => expect(hasCookie(lane, { domain })).toBe(own));

test("a partitioned cookie belongs to the site that was at the top", () => {
  const under = (topLevelSite) =>
    hasCookie(lane, { domain: "a.cdn.example", partitionKey: { topLevelSite } });
  expect([under("https://corp.example"), under("https://bank.example")]).toEqual([true, false]);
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
