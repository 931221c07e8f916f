import fc from "fast-check";
import { expect, test } from "vitest";
import { decideEgress } from "../egress/egress.ts";
import { parseDeclaration } from "../lane/declaration.ts";
import { parseRequest } from "../request/parse.ts";
import { authorityOf, decideWithin, refusalOfFeature, refusalOfScope, refusalToOpen } from "./authority.ts";
import { explain, rulingOf } from "./explain.ts";
import { FEATURES, parsePolicy, readPolicyFile, SCOPES } from "./policy.ts";
import { warningsOf } from "./warnings.ts";

const SEEDED = { seed: 6, numRuns: 150 };
const RULINGS = ["read", "allow", "approve", "deny"];
const format = "laneproof/policy/v1";

const patterns = ["https://a.example", "https://*.a.example", "https://x.a.example", "https://b.example"];
const egress = {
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

const policyOf = (baseline, grant, more = {}) =>
  parsePolicy({ format, baseline, grants: [{ actor: "ada", ...grant }], ...more });
const ada = (policy, more = {}, now = 0) => authorityOf(policy, { actor: "ada", ...more }, now);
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
      if (named !== undefined && named !== "graphql" && one.method !== "OPTIONS")
        expect(ofBaseline).toBe(named);
    }),
    SEEDED,
  );
});

test("without a policy only the open tabs are in scope, and an operator's lane never has the saved-session scopes", () => {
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
  for (const authority of [
    ada(policyOf(open, { ...open, expiresAt }), {}, then),
    ada(policyOf(open, open, { expiresAt }), {}, then),
    ada(policyOf(open, { ...open, devices: [] }), { device }),
    ada(policyOf(open, { ...open, slots: ["*"] }), { slot: "bank" }),
    ada(policyOf(open, open), { actor: "constructor" }),
  ])
    expect(authority.kind).toBe("barred");
});

test.each([
  [{ allow: ["https://*.a.example"] }, undefined],
  [{ allow: ["https://a.example"] }, "ORIGIN_DENIED"],
  [{ allow: ["https://b.example"] }, "ORIGIN_DENIED"],
  [{ allow: [], resources: ["https://b.example"] }, undefined],
  [{ allow: [], downloads: true }, "SCOPE_DENIED"],
])("a lane that declares what it could never use is not opened: %j", (declared, code) => {
  const both = { allow: ["https://x.a.example"], resources: ["https://b.example"] };
  const terms = parseDeclaration({ name: "n", owner: "ada", ...declared });
  expect(refusalToOpen(ada(policyOf(both, both)), terms)?.code).toBe(code);
});

test.each([
  [{ baseline: { allow: ["a.example"] } }, 'in the baseline, "allow[0]" is not valid'],
  [{ baseline: { allow: [], scope: [] } }, 'write "scopes"'],
  [{ expiresAt: "2031-02-31T00:00:00Z" }, "not a time that exists"],
  [{ expiresAt: "2031-13-01T00:00:00Z" }, "not a time that exists"],
  [{ expiresAt: "2031-02-01" }, "a time with its zone"],
  [{ grants: [{ actor: "\u0430da", allow: [] }] }, "small letters"],
  [{ grants: [1, 2].map(() => ({ actor: "ada", allow: [] })) }, "already has a grant"],
])("a policy that cannot be enforced is refused with its fix: %#", (fields, message) => {
  const bytes = Buffer.from(JSON.stringify({ format, baseline: { allow: [] }, ...fields }));
  expect(() => readPolicyFile(bytes, "The policy")).toThrow(message);
});

test("a grant that goes beyond the baseline is pointed out", () => {
  const policy = policyOf({ allow: patterns.slice(0, 2) }, { allow: patterns, scopes: ["sessions:save"] });
  expect(warningsOf(policy, 0)).toEqual([
    expect.stringContaining("b.example"),
    expect.stringContaining("sessions:save"),
  ]);
});
