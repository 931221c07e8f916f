import { expect, test } from "vitest";
import { loadCatalogue } from "../../catalogue/catalogue.ts";
import { ownScenario, storedOwnScenario } from "../../catalogue/own-scenario.ts";
import { OWN_FORMAT } from "../../format/own-scenario.ts";
import { waiverOfCheck } from "../../gate/waivers.ts";
import { judge } from "../../verdict/verdict.ts";
import { policyScenario } from "./checks.ts";
import { shadowedRules } from "./mistakes.ts";
import { mistakesIn, policyWarnings } from "./review.ts";

const SHOP = "https://shop.example";
const catalogue = loadCatalogue();
const proved = (baseline = {}, grants = []) => ({
  digest: "",
  at: 0,
  written: { format: "laneproof/policy/v1", baseline: { allow: [SHOP], ...baseline }, grants },
});
const own = (...expectations) => ({
  format: OWN_FORMAT,
  id: "mine",
  guarantee: "It holds.",
  expectations: expectations.map((one) => ({ id: "it", expect: "never", ...one })),
});
const WRONG = [
  { url: "/admin/*", effect: "allow" },
  { method: "POST", url: "/admin/users", effect: "deny" },
];

const evidence = { receiver: [], history: [], observations: [], spans: [], error: "No browser started." };
const judged = (definition) =>
  judge(
    definition,
    [{ seed: 0, traceId: "", evidence, controls: [{ removes: "", traceId: "", evidence }] }],
    1,
  );

test("a shadowed deny fails the proof with no browser and no control, and says where and how to mend it", () => {
  const policy = proved({}, [{ actor: "ada", allow: [SHOP], rules: WRONG }]);
  const { verdict, reason, checks } = judged(
    policyScenario(catalogue.scenarios.get("policy-enforced")!, policy),
  );
  expect([verdict, reason]).toEqual([
    "fail",
    'rules[1] of the grant of ada (POST /admin/users, "deny") is shadowed, and never applies: rules[0] (* /admin/*, "allow") takes every request for it first. Move it above rules[0].',
  ]);
  expect(checks[0]).toMatchObject({ result: "broken", witness: "file", control: "silent" });
  expect(shadowedRules(policy.written)).toMatchObject([{ check: checks[0].id, place: "grants[0].rules[1]" }]);
});

test("its id stays when other rules, names and notes come, and differs for another rule or layer", () => {
  const ids = (rules, grants?) => shadowedRules(proved({ rules }, grants).written).map(({ check }) => check);
  const [id] = ids(WRONG);
  expect(id).toMatch(/^shadowed-baseline-post-admin-users-[0-9a-f]{8}$/);
  expect(ids([{ url: "/a", effect: "deny" }, WRONG[0], { ...WRONG[1], name: "Add", note: "No." }])).toEqual([
    id,
  ]);
  const more = [...WRONG, { ...WRONG[1], query: { a: true } }];
  expect(new Set(ids(more, [{ actor: "baseline", allow: [SHOP], rules: more }])).size).toBe(4);
});

test("a rule that is no stricter than its taker is only a warning, and one that examples miss is not even that", () => {
  const policy = proved({
    rules: [
      { url: "/a/*", effect: "deny" },
      { url: "/a/b", effect: "allow" },
      { url: "/b/(example|7|an/example)", effect: "allow" },
      { url: "/b/*", effect: "deny" },
    ],
  });
  expect(shadowedRules(policy.written)).toEqual([]);
  expect(policyWarnings(policy)).toEqual([expect.stringMatching(/^rules\[1\] .* is shadowed: rules\[0\]/)]);
});

test("a deny that is left only the origins for loading is no mistake, but gets a warning", () => {
  const rules = [
    { url: `${SHOP}/*`, effect: "allow" },
    { url: "/admin/*", effect: "deny" },
  ];
  const policy = proved({ resources: ["https://cdn.example"], rules });
  expect(shadowedRules(policy.written)).toEqual([]);
  expect(policyWarnings(policy)).toEqual([
    expect.stringMatching(/only to origins in "resources".*above rules\[0\]/),
  ]);
});

const policy = proved(
  {
    allow: [SHOP, "https://*.docs.example"],
    rules: [{ url: "https://evil.example/*", effect: "deny" }],
    features: ["downloads"],
    scopes: ["sessions:save"],
    slots: ["work", "home"],
  },
  [
    {
      actor: "ada",
      allow: [SHOP],
      resources: ["https://cdn.example"],
      scopes: ["sessions:save"],
      slots: ["work"],
    },
  ],
);

test.each([
  [{ method: "POST", url: `${SHOP}/orders` }, []],
  [{ method: "POST", url: "https://shpo.example/orders" }, ["unknown-origin-it"]],
  [{ method: "POST", url: "http://shop.example/orders" }, ["unknown-origin-it"]],
  [{ method: "POST", url: "https://shop.example:444/" }, ["unknown-origin-it"]],
  [{ url: "https://docs.example/", expect: "arrives" }, ["unknown-origin-it", "it"]],
  [{ url: "https://a.docs.example/", actor: "ada" }, []],
  [{ url: "https://cdn.example/" }, []],
  [{ url: "https://evil.example/" }, []],
  [{ url: "https://bank.example/", foreign: true }, []],
  [{ url: `${SHOP}/`, foreign: true }, ["it"]],
  [{ feature: "downloads", actor: "ada" }, []],
  [{ feature: "downloads" }, ["it"]],
  [{ scope: "sessions:save", expect: "granted" }, []],
  [{ scope: "sessions:list", expect: "granted" }, ["it"]],
  [{ slot: "home", actor: "ada" }, []],
  [{ slot: "work", actor: "ada" }, ["it"]],
  [{ slot: "wrok" }, ["unknown-slot-it"]],
])("the expectation %j breaks %j", (expectation, ids) => {
  expect(
    mistakesIn(policy, [own(expectation)])
      .get("mine")
      ?.map(({ check }) => check),
  ).toEqual(ids);
});

test.each([
  [{}, /about nothing/],
  [{ url: SHOP, slot: "work" }, /both "url" and "slot"/],
  [{ url: SHOP, expect: "granted" }, /Let it expect "never", "held"/],
  [{ feature: "cdp", expect: "arrives" }, /Let it expect "granted"/],
  [{ feature: "cdp", method: "GET" }, /no "method"/],
  [{ url: SHOP, expect: "arrives", foreign: true }, /is "foreign"/],
  [{ slot: "*" }, /no slot can be named/],
])("the expectation %j is refused with the fix", (expectation, fix) => {
  expect(() => ownScenario(own(expectation), catalogue, policy)).toThrow(fix);
});

test("a mistyped origin fails a new proof, and changes neither the digest nor a proof that was stored without the check", () => {
  const typo = own({ url: "https://shpo.example/" });
  const [fresh, stored] = [ownScenario(typo, catalogue, policy), storedOwnScenario(typo, policy)];
  expect(judged(fresh)).toMatchObject({
    verdict: "fail",
    reason: expect.stringContaining(`Write ${SHOP} if`),
  });
  expect(judged(storedOwnScenario(typo, fresh.given?.policy)).verdict).toBe("fail");
  expect(stored.checks.map(({ id }) => id)).toEqual(["it"]);
  expect(fresh.scenario).toEqual(stored.scenario);
});

test.each([
  [{}, true],
  [{ checks: ["it"], subject: { kind: "policy", name: "./policy.json" } }, true],
  [{ checks: ["other"] }, false],
  [{ scenario: "other" }, false],
  [{ subject: { kind: "policy", name: "other.json" } }, false],
  [{ expires: "2029-12-31" }, false],
])("the waiver %j covers a mistake: %s", (more, covers) => {
  const waiver = { scenario: "mine", reason: "Known.", expires: "2030-01-01", ...more };
  const broken = { subject: { kind: "policy" as const, name: "policy.json" }, scenario: "mine", check: "it" };
  expect(waiverOfCheck([waiver], broken, Date.parse("2030-01-01T23:00Z")) === waiver).toBe(covers);
});
