import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decideEgress } from "../egress/egress.ts";
import { said } from "../errors/error.harness.ts";
import { parseDeclaration } from "../lane/declaration.ts";
import { parseRequest } from "../request/parse.ts";
import { parsed, SITE, termsOf } from "../request/request.harness.ts";
import {
  authorityOf,
  barred,
  decideWithin,
  refusalOfFeature,
  refusalOfScope,
  refusalToGoOn,
  refusalToOpen,
} from "./authority.ts";
import { explain, rulingOf } from "./explain.ts";
import { ada, policyOf } from "./policy.harness.ts";
import { FEATURES, SCOPES } from "./policy.ts";

const SEEDED = { seed: 6, numRuns: 150 };
const RULINGS = ["read", "allow", "approve", "deny"];

const patterns = [
  "https://a.example",
  "https://*.a.example",
  "https://x.a.example",
  "https://b.example",
  "https://a.example:*",
  "private:*.a.example",
];
const egress = {
  allowPublic: fc.boolean(),
  deny: fc.oneof(fc.constant([]), fc.subarray(["x.a.example", "a.example:8443"])),
  allow: fc.oneof(fc.constant(patterns), fc.subarray(patterns)),
  resources: fc.subarray(patterns),
  effects: fc.constantFrom("none", "approve", "allow"),
  rules: fc.array(
    fc.record({
      method: fc.constantFrom("*", "GET", "POST"),
      url: fc.constantFrom("*", "/pay", "/api/*", "https://a.example/*"),
      effect: fc.constantFrom("read", "allow", "approve", "deny", "graphql"),
    }),
    { maxLength: 2 },
  ),
};
const layer = fc.record({
  ...egress,
  features: fc.subarray([...FEATURES]),
  scopes: fc.subarray([...SCOPES]),
});
const declaration = fc.record(egress).map((one) => parseDeclaration({ name: "n", owner: "ada", ...one }));
const request = fc.record({
  method: fc.constantFrom("GET", "POST", "DELETE"),
  url: fc
    .tuple(
      fc.constantFrom("a.example", "x.a.example", "y.a.example", "b.example", "a.example:8443"),
      fc.constantFrom("/", "/pay", "/PAY/", "/api/x?_method=POST"),
    )
    .map(([host, path]) => new URL(`https://${host}${path}`)),
  purpose: fc.constantFrom("navigation", "resource", "resource", "websocket"),
});

const strictness = (decision) => RULINGS.indexOf(rulingOf(decision));

test("no grant or declaration ever widens the baseline, and none is stricter than its strictest layer", () => {
  const seen = new Set();
  fc.assert(
    fc.property(
      layer,
      layer,
      declaration,
      fc.array(request, { minLength: 8 }),
      (baseline, grant, declared, requests) => {
        const policy = policyOf(baseline, grant);
        for (const one of requests) {
          const decision = decideWithin(ada(policy), declared, parseRequest(one));
          const alone = [policy.baseline, policy.grants.get("ada"), declared].map((terms) =>
            decideEgress(terms, parseRequest(one)),
          );
          expect(strictness(decision)).toBe(Math.max(...alone.map(strictness)));
          if (decision.match === "exact") expect(alone.map(({ match }) => match)).not.toContain("wildcard");
          seen.add(rulingOf(decision));
        }
        for (const feature of FEATURES) {
          const inBoth = baseline.features.includes(feature) && grant.features.includes(feature);
          expect(refusalOfFeature(ada(policy), feature) === undefined).toBe(inBoth);
        }
        for (const scope of SCOPES) {
          const inBoth = baseline.scopes.includes(scope) && grant.scopes.includes(scope);
          expect(refusalOfScope(ada(policy), scope) === undefined).toBe(inBoth);
        }
      },
    ),
    SEEDED,
  );
  expect(seen).toEqual(new Set(RULINGS));
});

test("the rule that explain names decides its layer by itself, and no lane gets more than explain's best case", () => {
  fc.assert(
    fc.property(layer, layer, declaration, request, (baseline, grant, declared, one) => {
      const policy = policyOf(baseline, grant);
      const { ruling, layers } = explain(ada(policy), declared, one);
      expect(RULINGS.indexOf(ruling)).toBe(Math.max(...layers.map((it) => RULINGS.indexOf(it.ruling))));
      expect(RULINGS.indexOf(explain(ada(policy), undefined, one).ruling)).toBeLessThanOrEqual(
        RULINGS.indexOf(ruling),
      );
      const { rule, ruling: ofBaseline } = layers[0];
      const named = baseline.rules[rule]?.effect;
      if (named !== undefined && named !== "graphql" && one.method !== "OPTIONS" && !baseline.allowPublic)
        expect(ofBaseline).toBe(named);
    }),
    SEEDED,
  );
});

test("without a policy only the open tabs are in scope, and an operator's lane never has the saved-session scopes", () => {
  expect(authorityOf(undefined, {}, 0)).toMatchObject({ kind: "limited", layers: [] });
  const all = { allow: [], scopes: [...SCOPES] };
  for (const authority of [authorityOf(undefined, {}, 0), authorityOf(policyOf(all, all), {}, 0)])
    expect(SCOPES.filter((scope) => !refusalOfScope(authority, scope))).toEqual(["sessions"]);
});

test("expiry, a device, a slot or a missing grant bars everything", () => {
  const open = { allow: patterns, slots: ["shop"] };
  const device = "device-0123456789abcdef";
  const expiresAt = "2030-01-01T00:00:00Z";
  const then = Date.parse(expiresAt);
  expect(
    ada(policyOf(open, { ...open, devices: [device], expiresAt }), { device, slot: "shop" }, then - 1).kind,
  ).toBe("limited");
  for (const [authority, why] of [
    [ada(policyOf(open, { ...open, expiresAt }), {}, then), "the grant of ada expired at 2030-01-01"],
    [ada(policyOf(open, open, { expiresAt }), {}, then), "the baseline expired at 2030-01-01"],
    [ada(policyOf(open, { ...open, devices: [] }), { device }), `does not list this device, ${device}`],
    [
      ada(policyOf(open, { ...open, slots: ["*"] }), { slot: "bank" }),
      "baseline does not list the slot bank",
    ],
    [ada(policyOf(open, open), { actor: "constructor" }), "no grant for constructor"],
  ]) {
    expect(authority.kind).toBe("barred");
    expect(said(authority.refusal)).toMatch(/^SCOPE_DENIED: .* ask an administrator/);
    expect(said(authority.refusal)).toContain(why);
  }
});

test("a layer with no list of devices holds on all, one with * for every slot, and neither binds who names none", () => {
  const [any, none] = [
    { allow: [], slots: ["*"] },
    { allow: [], devices: [] },
  ];
  expect(ada(policyOf(any, any), { device: "device-0123456789abcdef", slot: "bank" }).kind).toBe("limited");
  expect(ada(policyOf(none, none)).kind).toBe("limited");
});

test("a barred subject is refused everything, with the reason", () => {
  const authority = barred("Revoked.");
  const { refusal } = authority;
  expect(decideWithin(authority, termsOf("allow"), parsed("GET /"))).toEqual({ kind: "refused", refusal });
  expect(refusalOfFeature(authority, "cdp")).toBe(refusal);
  expect(refusalOfScope(authority, "sessions")).toBe(refusal);
  expect(refusalToOpen(authority, { allow: [], resources: [], uploads: [] })).toBe(refusal);
});

test("a refusal names the layer, and what it lacks", () => {
  const wide = { allow: [SITE], effects: "allow", features: ["cdp"], scopes: ["sessions:save"] };
  const authority = ada(policyOf(wide, { allow: [SITE] }));
  expect(
    [
      refusalOfFeature(authority, "cdp"),
      refusalOfScope(authority, "sessions:save"),
      refusalOfScope(authorityOf(undefined, {}, 0), "sessions:save"),
      decideWithin(authority, termsOf("allow"), parsed("POST /pay")).refusal,
      decideWithin(authority, termsOf("none"), parsed("POST /pay")).refusal,
    ].map(said),
  ).toEqual(
    [
      'SCOPE_DENIED: In the policy, the grant of ada does not list the feature "cdp"',
      'SCOPE_DENIED: In the policy, the grant of ada does not list the scope "sessions:save"',
      'SCOPE_DENIED: The scope "sessions:save" is off',
      `EFFECT_DENIED: In the policy, the grant of ada does not allow this POST request to ${SITE}`,
      "this lane only reads",
    ].map((text) => expect.stringContaining(text)),
  );
});

describe("the layers' decisions together", () => {
  const layerOf = (rule, more = {}) => ({
    allow: [SITE],
    effects: "allow",
    rules: rule ? [rule] : [],
    ...more,
  });
  const decide = (own, baseline, grant, one = parsed("POST /pay")) =>
    decideWithin(ada(policyOf(baseline, grant)), termsOf("allow", own ? [own] : []), one);
  const change = (more = {}) => ({ url: "/pay", effect: "change", ...more });
  const named = (name) => change({ name, lookUp: { url: `/${name}` } });
  const plain = layerOf();

  test("take a name and a look-up from the policy, and from the declaration only without one", () => {
    const naming = ({ name, lookUp }) => [name, lookUp?.lookUp.url];
    const alone = decideWithin(
      authorityOf(undefined, {}, 0),
      termsOf("allow", [named("own")]),
      parsed("POST /pay"),
    );
    expect(naming(alone)).toEqual(["own", "/own"]);
    expect(naming(decide(named("own"), plain, plain))).toEqual([undefined, undefined]);
    expect(naming(decide(named("own"), plain, layerOf(named("grant"))))).toEqual(["grant", "/grant"]);
    expect(naming(decide(undefined, layerOf(named("base")), layerOf(named("grant"))))).toEqual([
      "base",
      "/base",
    ]);
  });

  test.each(["repeatable", "idempotencyKey"])("are %s only if every layer says so", (option) => {
    const rule = change({ [option]: true });
    expect([
      decide(rule, layerOf(rule), layerOf(rule))[option],
      decide(rule, layerOf(rule), plain)[option],
      decide(undefined, layerOf(rule), layerOf(rule))[option],
    ]).toEqual([true, false, false]);
  });

  test.each([
    ["knownChange", layerOf(change()), parsed("POST /pay"), true, false],
    ["needsApproval", layerOf(undefined, { effects: "approve" }), parsed("POST /pay"), true, false],
    [
      "withoutToken",
      layerOf(undefined, { effects: "none" }),
      parsed("GET /?s=chair&_wpnonce=1"),
      true,
      false,
    ],
    [
      "judgesMessages",
      layerOf({ url: "/live", message: { type: "x" }, effect: "deny" }),
      parsed("GET wss://shop.example/live"),
      true,
      false,
    ],
    ["match", layerOf(undefined, { allow: ["https://*.example"] }), parsed("GET /"), "wildcard", "exact"],
  ])("have the strict %s if one layer has it", (option, strict, one, expected, otherwise) => {
    const optionOf = (baseline, grant) => decide(undefined, baseline, grant, one)[option];
    expect([optionOf(strict, plain), optionOf(plain, strict), optionOf(plain, plain)]).toEqual([
      expected,
      expected,
      otherwise,
    ]);
  });

  test("are a read if all are, and otherwise the effect, with its options", () => {
    const read = { url: "/pay", effect: "read" };
    const repeatable = layerOf(change({ repeatable: true }));
    expect(decide(read, layerOf(read), layerOf(read))).toStrictEqual({
      kind: "read",
      match: "exact",
      withoutToken: false,
      judgesMessages: false,
    });
    expect(decide(read, repeatable, layerOf(read))).toMatchObject({ kind: "effect", repeatable: true });
  });
});

describe("a request that has waited", () => {
  const read = { kind: "read", match: "exact", withoutToken: false, judgesMessages: false };
  const effect = { ...read, kind: "effect", needsApproval: false };

  test.each([
    [read, effect],
    [effect, { ...effect, needsApproval: true }],
    [read, { ...read, match: "wildcard" }],
    [read, { ...read, withoutToken: true }],
    [effect, { ...effect, judgesMessages: true }],
  ])("goes on unless the policy has become stricter: %#", (lenient, strict) => {
    expect(said(refusalToGoOn(lenient, strict))).toContain("EFFECT_DENIED: The policy became stricter");
    for (const [before, now] of [
      [strict, lenient],
      [strict, strict],
      [lenient, lenient],
    ])
      expect(refusalToGoOn(before, now)).toBeUndefined();
  });

  test("gets the refusal that a new one would", () => {
    const { refusal } = barred("Revoked.");
    expect(refusalToGoOn(read, { kind: "refused", refusal })).toBe(refusal);
  });
});

test.each([
  [{ allow: ["https://*.a.example"] }, undefined],
  [{ allow: ["https://a.example"] }, "ORIGIN_DENIED"],
  [{ allow: ["https://b.example"] }, "ORIGIN_DENIED"],
  [{ allow: [], resources: ["https://b.example"] }, undefined],
  [{ allow: [], resources: ["https://c.example"] }, "ORIGIN_DENIED"],
  [{ allow: [], downloads: true }, "SCOPE_DENIED"],
])("a lane that declares what it could never use is not opened: %j", (declared, code) => {
  const both = { allow: ["https://x.a.example"], resources: ["https://b.example"] };
  const terms = parseDeclaration({ name: "n", owner: "ada", ...declared });
  expect(refusalToOpen(ada(policyOf(both, both)), terms)?.code).toBe(code);
});

test("a lane is opened with the features that the policy lists, and a refusal names what is missing", () => {
  const opening = (features, declared) => {
    const both = { allow: [], features };
    const terms = { allow: [], resources: [], downloads: false, uploads: [], ...declared };
    return said(refusalToOpen(ada(policyOf(both, both)), terms));
  };
  const files = { downloads: true, uploads: ["/in"] };
  expect(opening(["downloads", "uploads"], files)).toBe("ok");
  expect(opening(["downloads"], files)).toContain('the feature "uploads"');
  expect(opening(["uploads"], files)).toContain('the feature "downloads"');
  expect(opening([], termsOf("none"))).toContain(`the baseline does not allow ${SITE}`);
});
