import { PolicySchema } from "@laneproof/core";
import { describe, expect, test } from "vitest";
import { carry, carryAll, editsBetween, resolve } from "./carry.ts";
import { readExpiry, showExpiry } from "./expiry.ts";
import { formOf, formOfDraft, placed, proposalOf } from "./form.ts";
import { INSPECTION, LAYER, RULE, rulesIn, rulesText } from "./texts.ts";

const RULE_OF_ALL = {
  name: "Pay",
  note: "Two\nlines",
  off: true,
  method: "POST",
  url: "/pay",
  query: { a: 1 },
  body: { b: ["x"] },
  headers: { c: true },
  message: { d: "*" },
  only: [],
  effect: "approve",
  repeatable: true,
  idempotencyKey: true,
  lookUp: { url: "/orders" },
};
const LAYER_OF_ALL = {
  allow: ["https://shop.example"],
  resources: ["https://*.cdn.example"],
  deny: ["ads.example"],
  allowPublic: true,
  allowPublicWithLogin: true,
  effects: "approve",
  rules: [RULE_OF_ALL],
  presets: ["wordpress@/blog", { name: "own", description: 'A "}", b', rules: [] }],
  features: ["cdp"],
  scopes: ["sessions"],
  slots: ["work"],
  secrets: ["shop"],
  devices: [],
};
const ALL = {
  format: "laneproof/policy/v1",
  expiresAt: "2030-01-31T00:00:00Z",
  baseline: LAYER_OF_ALL,
  inspection: { patterns: ["a, b ", "\\d+"], endpoint: "https://dlp.example", timeoutMs: 500 },
  grants: [{ actor: "ada", ...LAYER_OF_ALL, expiresAt: "2030-01-31T12:30:15.5+02:00" }],
};
const people = [{ name: "bob", roles: ["admin"], digest: "b" }];
const EMPTY = { policy: { format: ALL.format, baseline: { allow: [] } }, people };
const edited = (current, parts) => {
  const form = new Map(formOf(current));
  for (const [id, texts] of Object.entries(parts)) form.set(id, { ...form.get(id), ...texts });
  return form;
};
const saved = (current, parts) => JSON.parse(JSON.stringify(proposalOf(current, edited(current, parts))));

describe("the form", () => {
  test("has a field for all that the schema has", () => {
    const {
      $schema: _schema,
      format: _format,
      baseline,
      grants,
      inspection,
      ...rest
    } = PolicySchema.properties;
    const fields = (...schemas) =>
      new Set(schemas.flatMap(Object.keys).map((name) => name.replace(/^allowPublic.*/, "web")));
    expect(fields(LAYER)).toEqual(fields(rest, baseline.properties, grants.items.properties));
    expect(fields(RULE)).toEqual(fields(baseline.properties.rules.items.properties));
    expect(fields(INSPECTION)).toEqual(fields(inspection.properties));
  });

  test("can write every field from its text", () => {
    expect(saved(EMPTY, Object.fromEntries(formOf({ policy: ALL, people })))).toEqual({ policy: ALL });
  });

  test("leaves what was not edited as it is written, also what it does not show", () => {
    const rules = [{ url: " /a", effect: "deny", off: false, note: "" }];
    const baseline = {
      allow: ["a.example; b.example"],
      allowPublic: false,
      slots: ["Work,"],
      rules,
      later: 1,
    };
    const policy = { ...ALL, $schema: "x", baseline, inspection: {} };
    const added = { url: "/b", effect: "deny" };
    const typed = rulesText([...rulesIn(formOf({ policy, people }).get("baseline").rules), added]);
    expect(saved({ policy, people }, { baseline: { rules: typed } }).policy).toEqual({
      ...policy,
      baseline: { ...baseline, rules: [...rules, added] },
    });
  });

  test("takes lists as people type them, and hands the host what it cannot read", () => {
    const baseline = {
      allow: "shop.example, *.shop.example",
      deny: "a b/c",
      slots: "Work, personal",
      expiresAt: "soon",
      presets: "gitea, {oops",
    };
    expect(saved(EMPTY, { baseline }).policy).toMatchObject({
      expiresAt: "soon",
      baseline: {
        allow: ["https://shop.example", "https://*.shop.example"],
        deny: ["a b/c"],
        slots: ["work", "personal"],
        presets: ["gitea", "{oops"],
      },
    });
  });

  test("sends only the people who change, and a new one's namesake", () => {
    expect(
      saved(EMPTY, { "person:bob": { removed: "yes" }, "person:eve": { name: "eve", roles: "auditor" } }),
    ).toMatchObject({
      appoint: [{ name: "eve", roles: ["auditor"] }],
      dismiss: ["bob"],
    });
    expect(saved(EMPTY, { "person:eve": { name: "bob" } }).appoint).toHaveLength(2);
  });

  test("finds a problem's field past what is removed", () => {
    const current = { policy: ALL, people };
    const rules = rulesText([
      { effect: "deny", removed: "yes" },
      { effect: "deny", url: "x" },
    ]);
    const form = edited(current, {
      "grant:ada": { removed: "yes" },
      "grant:bea": { actor: "bea", rules, devices: "mine" },
    });
    const paths = [
      ["rules", 0, "url"],
      ["devices", 0],
    ].map((path) => ({ path: ["policy", "grants", 0, ...path], message: "No." }));
    expect(placed(paths, current, form)).toEqual([
      { part: "grant:bea", field: "rules.1.url", message: "No.", text: "x" },
      { part: "grant:bea", field: "devices", message: "“mine”: No.", text: "mine" },
    ]);
  });

  test("reopens a draft on a later version, and keeps that version's change", () => {
    const base = { policy: { ...ALL, baseline: { allow: [] } }, people };
    const appoint = [
      { name: "bob", roles: ["admin"] },
      { name: "eve", roles: ["auditor"], digest: "e" },
    ];
    const draft = {
      policy: { ...base.policy, baseline: { allow: [], effects: "allow" }, grants: [] },
      appoint,
      dismiss: ["bob"],
    };
    const later = { policy: { ...base.policy, baseline: { allow: ["a.example"] } }, people };
    const carried = carryAll(editsBetween(formOf(base), formOfDraft(base, draft)), formOf(later));
    expect(saved(later, Object.fromEntries([...carried].map(([id, { is }]) => [id, is])))).toEqual({
      ...draft,
      policy: { ...draft.policy, baseline: { allow: ["a.example"], effects: "allow" } },
    });
  });
});

describe("an edit on somebody else's version", () => {
  const CLASH = Symbol("clash");
  const rules = (urls) =>
    rulesText([...urls].map((url) => ({ url, effect: url === "+" ? "allow" : "deny" })));
  const merged = (field, was, mine, theirs) => {
    const carried = carry({ was: { [field]: was }, is: { [field]: mine } }, { [field]: theirs });
    return carried?.clashes.length ? CLASH : (carried?.is[field] ?? theirs);
  };

  test.each([
    ["allow", "a.test", "a.test, b.test https://", "a.test\nc.test", "a.test\nb.test\nhttps://\nc.test"],
    ["allow", "https://a.test", "a.test b.test", "", "b.test"],
    ["allow", "http://localhost\nhttps://localhost", "localhost", "https://localhost", "https://localhost"],
    ["features", "cdp\nuploads", "uploads", "cdp\ndownloads", "downloads"],
    ["effects", "", "allow", "allow", "allow"],
    ["effects", "", "allow", "approve", CLASH],
    ["web", "public", "login", "", CLASH],
    ["devices", "a\nb", "a", "b", CLASH],
  ])("%s: %j, mine %j, theirs %j", (field, was, mine, theirs, result) => {
    expect(merged(field, was, mine, theirs)).toBe(result);
  });

  test.each([
    ["ab", "abM", "abT", "abTM"],
    ["abc", "MbcN", "aTc", "MTcN"],
    ["abc", "aMc", "TbcU", "TMcU"],
    ["ab", "abM", "b", "bM"],
    ["ab", "aM", "aT", CLASH],
    ["ab", "aM", "a", CLASH],
    // "+" allows, so it must pass no rule that denies.
    ["ab", "ba", "ab+", "ba+"],
    ["ab", "ba", "a+b", CLASH],
    ["ab", "+ab", "abT", CLASH],
    ["ab", "ab+", "abT", "abT+"],
  ])("rules: %s, mine %s, theirs %s", (was, mine, theirs, result) => {
    expect(merged("rules", rules(was), rules(mine), rules(theirs))).toBe(
      result === CLASH ? CLASH : rules(result),
    );
  });

  test("a clash lasts until it is decided, and holds up no other field", () => {
    const theirs = { effects: "approve", slots: "work" };
    const carried = carry({ was: {}, is: { effects: "allow", deny: "a" } }, theirs);
    expect(carry(JSON.parse(JSON.stringify(carried)), theirs).clashes).toEqual(["effects"]);
    for (const [choice, effects] of [
      ["mine", "allow"],
      ["theirs", "approve"],
    ]) {
      expect(carry(resolve(carried, theirs, "effects", choice), theirs)).toMatchObject({
        is: { effects, deny: "a", slots: "work" },
        clashes: [],
      });
    }
  });

  test("a revoked grant does not come back, and a changed one does not go, unless the person says so", () => {
    const was = { actor: "ada" };
    const [change, removal] = [{ slots: "a" }, { removed: "yes" }].map((texts) => ({
      was,
      is: { ...was, ...texts },
    }));
    for (const [edit, theirs] of [
      [change, undefined],
      [removal, change.is],
    ]) {
      expect(carry(edit, theirs).clashes).toEqual(["removed"]);
      expect(carry(resolve(edit, theirs, "removed", "mine"), theirs)).toMatchObject({
        is: edit.is,
        clashes: [],
      });
      expect(resolve(edit, theirs, "removed", "theirs")).toBeUndefined();
    }
    expect(carry(removal, undefined)).toBeUndefined();
  });
});

test.each([
  ["2030-01-31 17:00", "2030-01-31T17:00:00+01:00"],
  ["2030-7-1", "2030-07-01T00:00:00+02:00"],
  ["2030-03-31 01:30", "2030-03-31T01:30:00+01:00"],
  ["2030-01-31T17:00:05.25Z", "2030-01-31T17:00:05.25Z"],
  [" 31 Jan 2030,  5:30 pm utc", "2030-01-31T17:30:00Z"],
  ["January 31, 2030 12:00am GMT-5", "2030-01-31T00:00:00-05:00"],
  ["2030/01/31 9:00 +0530", "2030-01-31T09:00:00+05:30"],
  ["2030-01-31 9:00 America/New_York", "2030-01-31T09:00:00-05:00"],
  ...[
    "",
    "2030-01",
    "2030-01-31 17",
    "2030-02-31",
    "1/2/2030",
    "2030-01-31 25:00",
    "2030-01-31 9:00 BST",
    "2030-01-31 9:00 +99",
  ].map((text) => [text]),
])("the expiry %j is %s", (text, time) => {
  expect(readExpiry(text, "Europe/Paris")).toBe(time);
  expect(time && readExpiry(showExpiry(time))).toBe(time);
});
