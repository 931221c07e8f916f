import fc from "fast-check";
import { expect, test } from "vitest";
import { said } from "../errors/error.harness.ts";
import { decideEgress } from "../egress/egress.ts";
import { parseDenials, parseOrigins } from "../lane/origin-list.ts";
import { barred } from "../policy/authority.ts";
import { parseOriginPattern } from "../request/origin.ts";
import { parseRequest } from "../request/parse.ts";
import { ORIGINS, patternLists } from "../request/origin.harness.ts";
import {
  hasCookie,
  hasOrigin,
  keepsAll,
  ownsCookie,
  ownsStorage,
  reachOf,
  originIn,
  outsideTheLane,
  visitableWithin,
} from "./visitable.ts";

const lane = ["https://shop.corp.example", "https://*.cdn.example"].map(parseOriginPattern);
const within = (terms, ...layers) => visitableWithin({ kind: "limited", layers }, terms);
const hasStorageKey = (allow, key) => ownsStorage(within({ allow }), key);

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

const layer = fc.record({
  allow: patternLists,
  allowPublic: fc.boolean(),
  deny: fc
    .subarray(["a.b", "https://*.a", "b:8443", "http://a.localhost:*"], { maxLength: 1 })
    .map((texts) => parseDenials("deny", texts)),
});
const lanes = fc.tuple(layer, fc.array(layer, { maxLength: 2 }));

test("an origin is visitable just if the network door lets every layer navigate there", () => {
  const requests = ORIGINS.map((origin) =>
    parseRequest({ method: "GET", url: new URL(origin), purpose: "navigation" }),
  );
  fc.assert(
    fc.property(lanes, ([terms, layers]) => {
      const visitable = within(terms, ...layers);
      const passes = (request) =>
        [terms, ...layers].every(
          (one) => decideEgress({ ...one, resources: [], effects: "none" }, request).kind === "read",
        );
      expect(ORIGINS.map((origin) => reachOf(visitable, origin) !== undefined)).toEqual(requests.map(passes));
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("no origin is lost unnoticed", () => {
  fc.assert(
    fc.property(lanes, layer, ([terms, layers], added) => {
      const [before, after] = [within(terms, ...layers), within(terms, ...layers, added)];
      expect(keepsAll(before, before)).toBe(true);
      const lost = ORIGINS.filter((origin) => reachOf(before, origin) !== reachOf(after, origin));
      expect(keepsAll(before, after) && lost.length > 0).toBe(false);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test.each([
  ["news.example", true],
  [".news.example", true],
  ["localhost", true],
  ["shop.bank.example", false],
  ["tracker.example", false],
  ["TRACKER.example.", false],
  [".ads.tracker.example", false],
  ["secret.corp.example", false],
  [".corp.example", true],
  ["a.localhost", false],
  ["10.0.0.1", false],
])("on the open web, a cookie of %j is the lane's: %s", (domain, own) => {
  const allow = parseOrigins("allow", ["localhost:*; *.corp.example; shop.bank.example"]);
  const deny = parseDenials("deny", [
    "tracker.example bank.example localhost:5432 https://secret.corp.example",
  ]);
  expect(ownsCookie(within({ allow, allowPublic: true, deny }), { domain })).toBe(own);
});

test.each(["http://a.example", "https://a.example:8443", "http://[2001:db8::1]:8080"])(
  "the storage of %s can be a lane's",
  (origin) => {
    expect(hasStorageKey([parseOriginPattern(origin)], `${origin}/`)).toBe(true);
  },
);

test("a barred lane keeps its origins", () => {
  expect(visitableWithin(barred("Revoked."), { allow: lane }).listed).toEqual(lane);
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
  expect(within({ allow: lane }, { allow }).listed).toEqual([allow[0]]);
});
