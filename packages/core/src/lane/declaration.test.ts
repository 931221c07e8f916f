import { expect, test } from "vitest";
import { formatDeclaration, parseDeclaration } from "./declaration.ts";

const least = { name: "a", owner: "b", allow: ["https://Shop.example/"] };

test("a lane that says nothing gets no effects and no files", () => {
  expect(parseDeclaration(least)).toMatchObject({
    effects: "none",
    downloads: false,
    uploads: [],
    ttlMs: 60_000,
  });
});

test("the normal spelling parses to the same terms", () => {
  const terms = parseDeclaration(least);
  expect(formatDeclaration(terms).allow).toEqual(["https://shop.example"]);
  expect(parseDeclaration(formatDeclaration(terms))).toEqual(terms);
});

test("rules, claims, the account and the goal survive being stored", () => {
  const terms = parseDeclaration({
    ...least,
    effects: "approve",
    account: "ann",
    goal: "Refund order 17.",
    rules: [{ method: "post", url: "/search", effect: "read" }],
    claims: ["https://shop.example/Orders/17/"],
  });
  expect(terms).toMatchObject({
    account: "ann",
    goal: "Refund order 17.",
    rules: [{ method: "POST" }],
    claims: ["https://shop.example/orders/17"],
  });
  expect(parseDeclaration(JSON.parse(JSON.stringify(formatDeclaration(terms))))).toEqual(terms);
});

test.each([
  [{ ...least, rules: [{ url: "/a", effect: "block" }] }, '"rules[0].effect" must be one of'],
  [{ ...least, rules: [{ url: "a", effect: "deny" }] }, '"rules[0].url" is not valid'],
  [{ ...least, claims: ["https://other.example/a"] }, '"claims[0]" is not valid'],
  [{ ...least, allow: undefined }, '"allow" is missing, so add it (origins that'],
  [{ ...least, efects: "allow" }, '"efects" is not a known field, so write "effects"'],
  [{ ...least, effects: "yes" }, '"effects" must be one of "none"'],
  [{ ...least, allow: "https://a.example" }, '"allow" must be a list'],
  [{ ...least, allow: ["https://a.example", "https://a.example/x"] }, '"allow[1]" is not valid'],
  [{ ...least, name: "a\nb" }, '"name" has the wrong form (a name of 1 to 200'],
  [{ ...least, goal: " " }, '"goal" has the wrong form (what the lane is for'],
  [{ ...least, goal: "a\u001b[2J" }, '"goal" has the wrong form'],
  [{ ...least, goal: "a".repeat(1001) }, '"goal" has the wrong form'],
  [{ ...least, ttlMs: 0 }, '"ttlMs" must be >= 1'],
  [null, "it must be a well-formed object"],
])("a bad declaration names the field and the fix: %#", (value, message) => {
  expect(() => parseDeclaration(value)).toThrow(message);
});
