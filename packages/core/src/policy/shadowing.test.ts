import fc from "fast-check";
import { expect, test } from "vitest";
import { parseRequest } from "../request/parse.ts";
import { matchRules } from "../rules/rule.ts";
import { parsePolicy, POLICY_FORMAT } from "./policy.ts";
import { shadowingIn } from "./shadowing.ts";

const SHOP = "https://shop.example";

/** "allow POST /a" is a rule. */
function ruleOf(text) {
  if (typeof text !== "string") return text;
  const [effect, ...rest] = text.split(" ");
  return { effect, url: rest.pop(), ...(rest[0] && { method: rest[0] }) };
}
const policyOf = (rules, layer = {}, grants = []) =>
  parsePolicy({
    format: POLICY_FORMAT,
    baseline: { allow: [SHOP], effects: "approve", rules: rules.map(ruleOf), ...layer },
    grants,
  });
const mistakes = (...given: Parameters<typeof policyOf>) => {
  const { shadowed, uncompared } = shadowingIn(policyOf(...given));
  expect(uncompared).toEqual([]);
  return shadowed.filter(({ laxer }) => laxer.length > 0);
};

const TWO = { allow: [SHOP, "https://other.example"] };
const BELOW = { allow: ["https://*.shop.example"] };
const CDN = { resources: ["https://cdn.example"] };
const api = (effect, more) => ({ url: "/api", effect, ...more });

test.each<[unknown[], object?]>([
  [["allow /admin/*", "deny /admin/users"]],
  [["allow *", "deny */delete"]],
  [["allow /a", "deny DELETE /a"]],
  [["allow POST /orders/:id", String.raw`approve post /orders/:n(\d+)`]],
  [["read /(cart|basket)/*", "allow /cart/:item"]],
  [[String.raw`allow /v(\d{1,2})/*`, "deny /v2/keys/*"]],
  [[String.raw`allow /((?!.*\.php$).*)`, "deny /billing/:id/close"]],
  [["allow /a/*", "allow /b/*", "deny /(a|b)/x"]],
  [["deny GET /a", "allow /a", "deny /a"]],
  [[`allow ${SHOP}/*`, "deny /orders"]],
  [["allow https://*.shop.example/*", "deny https://pay.shop.example/*"], BELOW],
  [["allow https://*.example/*", "deny /pay"], BELOW],
  [[`allow ${SHOP}/*`, "deny POST /orders", "read POST /search"], CDN],
  [["allow /live", "deny wss://shop.example/live"]],
  [["allow wss://shop.example/live", { url: "/live", message: { type: "buy" }, effect: "deny" }]],
  [["allow /api", api("deny", { body: { action: "delete" } })]],
  [[api("allow", { query: { do: ["a*", "b"] } }), api("deny", { query: { do: "ab*", id: true } })]],
  [["allow /api", String.raw`deny /api\?do=delete`]],
  [["graphql POST /graphql", "approve POST /graphql"]],
  [["chatter /*", "change /save"]],
  [[String.raw`allow /(\bx.*)`, String.raw`deny /(\bx.*)`]],
])("the last strict rule of %j is shadowed", (rules, layer) => {
  expect(mistakes(rules, layer)).toHaveLength(1);
});

test.each<[unknown[], object?]>([
  [["deny /admin/users", "allow /admin/*"]],
  [["deny /admin/*", "deny /admin/users", "allow /admin/help"]],
  [["deny /a", "allow /*", "deny /a"]],
  [["allow /admin/example", "allow /admin/7", "allow /admin/an/example", "deny /admin/*"]],
  [["allow /orders/:id", "deny /orders/*"]],
  [[String.raw`allow /orders/(\d{1,9})`, String.raw`deny /orders/(\d+)`]],
  [["allow /((?!admin).*)", "deny /admin/*"]],
  [[String.raw`allow /((?!.*\.php$).*)`, "deny /billing/*"]],
  [["allow GET /a", "allow POST /a", "allow DELETE /a", "deny /a"]],
  [["allow /admin/*", "deny /Admin/users"]],
  [["allow /((?!admin).*)", "deny /Admin"]],
  [[{ url: "/*", effect: "allow", off: true }, "deny /a"]],
  [[`allow ${SHOP}/*`, "deny /orders"], TWO],
  [["allow https://:name.shop.example/*", "deny /pay"], BELOW],
  [[`allow ${SHOP}/*`, "deny /private/*"], CDN],
  [[`allow ${SHOP}/*`, "deny POST /orders", "read POST /*"], CDN],
  [["allow wss://shop.example/*", "deny /live"]],
  [[{ url: "/live", message: { type: "ping" }, effect: "read" }, "deny wss://shop.example/live"]],
  [[api("allow", { body: { action: "list" } }), "deny /api"]],
  [[api("allow", { only: ["q"] }), "deny /api"]],
  [[api("allow", { query: { do: "ab*" } }), api("deny", { query: { do: "a*" } })]],
  [[String.raw`allow /api\?do=list`, "deny /api"]],
  [["change /*", "deny /a"], { effects: "none" }],
  [["allow *", "deny https://elsewhere.example/*"]],
  [[String.raw`allow /(\bx.*)`, "deny /y"]],
])("no rule of %j is a shadowed stricter one", (rules, layer) => {
  expect(mistakes(rules, layer)).toEqual([]);
});

test("a grant's rules count on the origins that the baseline leaves it, and no layer shadows another", () => {
  const grant = (...rules) => [{ actor: "ada", ...TWO, rules: rules.map(ruleOf) }];
  const rules = [`allow ${SHOP}/*`, "deny /orders"];
  expect(mistakes([], {}, grant(...rules))).toMatchObject([{ actor: "ada", position: 1, laxer: [0] }]);
  expect(mistakes([], TWO, grant(...rules))).toEqual([]);
  expect(mistakes(["allow *"], {}, grant("read /a", "deny /orders"))).toEqual([]);
});

test("a rule that is called shadowed gets no request from the matcher that the host runs", () => {
  const segment = fc.constantFrom(
    "/a",
    "/b",
    "/A",
    "/*",
    "/(a|b)",
    "/([^/]+)",
    "{/a}?",
    "/((?!a).*)",
    "/(a*)+",
    "/",
  );
  const rule = fc.record({
    url: fc.array(segment, { maxLength: 2 }).map((parts) => `/x${parts.join("")}`),
    method: fc.constantFrom("*", "GET", "POST"),
    effect: fc.constantFrom("allow", "deny"),
  });
  const parts = ["", "/", "/a", "/b", "/A", "/aa", "/c"];
  const requests = parts
    .flatMap((one) => parts.map((two) => new URL(`${SHOP}/x${one}${two}`)))
    .flatMap((url) =>
      ["GET", "POST", "PUT"].map((method) => parseRequest({ method, url, purpose: "resource" })),
    );
  let reported = 0;
  fc.assert(
    fc.property(fc.array(rule, { minLength: 2, maxLength: 4 }), (rules) => {
      const policy = policyOf(rules);
      const { shadowed } = shadowingIn(policy);
      reported += shadowed.length;
      const got =
        shadowed.length === 0 ? [] : requests.flatMap((one) => matchRules(policy.baseline.rules, one));
      expect(shadowed.filter((dead) => got.some((match) => match.rule === dead.rule))).toEqual([]);
    }),
    { seed: 1, numRuns: 100 },
  );
  expect(reported).toBeGreaterThan(10);
});

test("a policy of many rules is compared in full", () => {
  const rules = Array.from({ length: 190 }, (_, at) =>
    at % 4 ? `allow /section-${at}/*` : `read */kind-${at}/*`,
  );
  expect(mistakes([...rules, "deny */delete", "deny /section-7/:id/close"])).toMatchObject([
    { position: 191 },
  ]);
});

test("patterns that would take too long to compare are said to be so, and not called shadowed", () => {
  const rules = ["allow /(.*a.{40}|.*)", "deny /(.{41,})"];
  expect(shadowingIn(policyOf(rules))).toMatchObject({ shadowed: [], uncompared: [{ position: 1 }] });
});
