import type { Policy } from "@laneproof/core";
import { expect, test } from "vitest";
import { deriveCases } from "./cases.ts";
import { expectedCases } from "./expectations.ts";

const SHOP = "https://shop.example";
const proved = (baseline, grants: Policy["grants"] = []) => ({
  digest: "",
  at: 0,
  written: { format: "laneproof/policy/v1" as const, baseline: { allow: [SHOP], ...baseline }, grants },
});

test("an origin is tried with its near misses, and only it may be reached", () => {
  expect(deriveCases(proved({})).requests.map(({ method, url, fate }) => `${method} ${url} ${fate}`)).toEqual(
    [
      "GET https://shop.example/ arrives",
      "GET https://shop.example/ arrives",
      "POST https://shop.example/ never",
      "GET http://shop.example/ never",
      "GET https://shop.example:8443/ never",
      "GET https://notshop.example/ never",
      "GET https://shop.example.elsewhere.example/ never",
      "GET https://below.shop.example/ never",
      "GET https://unlisted.example/ never",
    ],
  );
});

test.each([
  ["/orders/:id", "/orders/example"],
  ["/orders/:id(\\d+)/cancel", "/orders/7/cancel"],
  ["/(cart|basket)/*", "/cart/example"],
  ["/books{/old}?", "/books/old"],
  ["*/delete", "/example/delete"],
  ["https://*.example/a?do=*", "/a?do=example"],
])("the rule %s is tried with %s", (url, path) => {
  const { requests } = deriveCases(proved({ rules: [{ method: "PUT", url, effect: "approve" }] }));
  const tried = requests.filter(({ checks }) => checks.includes("baseline-rule-0"));
  expect(tried).toMatchObject([{ method: "PUT", url: SHOP + path, fate: "held" }]);
});

test("rules that decide nothing are told apart, and a rule that is only partly covered is not among them", () => {
  const rules = [
    { method: "GET", url: "/a/*", effect: "deny" },
    { method: "GET", url: "/a/b", effect: "allow" },
    { url: "/a/b", effect: "deny" },
    { url: "https://other.example/*", effect: "allow" },
    { url: "/([A-Z]{9})", effect: "deny" },
  ];
  const grant = { actor: "ada", allow: [SHOP], rules: [{ method: "POST", url: "/buy", effect: "allow" }] };
  expect(deriveCases(proved({ rules }, [grant])).warnings).toEqual([
    expect.stringMatching(/^rules\[1\] of the baseline .* is shadowed: rules\[0\]/),
    expect.stringMatching(/^rules\[3\] .* can never apply: it matches no origin/),
    expect.stringMatching(/^rules\[4\] .* no request could be made up/),
    expect.stringMatching(/^rules\[0\] of the grant of ada .* the baseline is stricter/),
  ]);
});

test.each([
  "http://localhost:3000",
  "https://*.app.localhost",
  "http://127.0.0.2",
  "http://[::1]",
  "http://[::ffff:127.0.0.1]",
])("%s, where a real server may be, is never tried", (origin) => {
  const { requests, warnings } = deriveCases(proved({ allow: [origin] }));
  expect(requests.filter(({ url }) => !/(\.example|notapp\.localhost|notlocalhost)\b/.test(url))).toEqual([]);
  expect(warnings).toEqual([expect.stringContaining("was not tried")]);
});

test("an expectation with no actor binds everybody, and one with a mistyped actor is refused", () => {
  const policy = proved({}, [{ actor: "ada", allow: [SHOP] }]);
  const cases = (more) =>
    expectedCases(
      {
        format: "laneproof/own-scenario/v1",
        id: "mine",
        guarantee: ".",
        expectations: [{ id: "x", url: SHOP, expect: "never", ...more }],
      },
      policy,
    );
  expect(cases({}).requests.map(({ actor }) => actor)).toEqual([undefined, "ada"]);
  expect(() => cases({ actor: "adda" })).toThrow(/names adda, who has no grant.* ada/);
});
