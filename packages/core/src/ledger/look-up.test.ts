import { expect, test } from "vitest";
import { parsed, SITE, termsOf } from "../request/request.harness.ts";
import { lookUpOf, outcomeOf, partOf } from "./look-up.ts";

const filled = (lookUp, body = "who=Ann", path = "/shops/7") =>
  lookUpOf(
    termsOf("allow", [{ url: "/shops/:shop", effect: "change", lookUp }]).rules[0],
    parsed(`POST ${path}`, body),
  );

test("a look-up knows whether it looks for a value of its own request", () => {
  expect(filled({ url: "/?q={who}", find: "Shop {shop}" })).toEqual({
    url: new URL(`${SITE}/?q=Ann`),
    find: "Shop 7",
    findsOwnValue: false,
    headers: [],
  });
  expect(filled({ url: "/", find: "{who}", headers: ["X-Nonce"] })).toMatchObject({
    find: "Ann",
    findsOwnValue: true,
    headers: ["x-nonce"],
  });
});

test("there is none without a rule for it, or with a value that is empty or over 500 characters", () => {
  const made = (length) => filled({ url: "/", find: "{who}" }, `who=${"a".repeat(length)}`) !== undefined;
  expect([0, 1, 500, 501].map(made)).toEqual([false, true, true, false]);
  expect(filled(undefined)).toBeUndefined();
});

test.each(["/other.example", "/["])(
  "a look-up never leaves its request's origin, even by the path /%s",
  (rest) => {
    const [rule] = termsOf("allow", [
      { url: "/go/:rest(.*)", effect: "change", lookUp: { url: "/{rest}" } },
    ]).rules;
    expect(lookUpOf(rule, parsed("POST /go/list")).url.href).toBe(`${SITE}/list`);
    expect(lookUpOf({ ...rule, lookUp: { url: `/${rest}` } }, parsed("POST /go/list"))).toBeUndefined();
  },
);

test.each([
  [{}, "a|b|c"],
  [{ from: "b" }, "b|c"],
  [{ to: "|" }, "a"],
  [{ from: "|", to: "|" }, "|b"],
  [{ from: "x" }, undefined],
  [{ to: "x" }, undefined],
])("the part %j of a|b|c is %j", (markers, part) => {
  expect(partOf(markers, "a|b|c")).toBe(part);
});

test("with nothing to find, any difference means that the change was applied", () => {
  expect(outcomeOf({}, "1 item", "2 items", {})).toBe("applied");
});

test.each([
  'a<"é"/>b',
  String.raw`a<\"é\"/>b`,
  String.raw`a<\"\u00e9\"/>b`,
  String.raw`a<\"\u00e9\"\/>b`,
  'a&lt;"é"/&gt;b',
  "a&lt;&quot;é&quot;/&gt;b",
])("a value is found when a page spells it %s", (spelling) => {
  expect(outcomeOf({ find: 'a<"é"/>b' }, "", `Hello ${spelling}.`, {})).toBe("applied");
});
