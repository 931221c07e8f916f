import { decideEgress, parsePolicy, parseRequest } from "@laneproof/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { outgoing } from "../checks/policy/examples.ts";
import { comparePermissions } from "./permissions.ts";

const SHOP = "https://shop.example";
const DEVICE = "device-0123456789abcdef";
const written = ({ top, ...layer }) => ({
  format: "laneproof/policy/v1",
  baseline: { allow: [SHOP], ...layer },
  ...top,
});
const compare = (a, b) =>
  comparePermissions({ policy: { written: written(a) } }, { policy: { written: written(b) } });
const rule = (effect, url, method, more) => ({ effect, url, ...(method && { method }), ...more });
const grant = (more) => ({ top: { grants: [{ actor: "ada", allow: [SHOP], ...more }] } });
const deny = rule("deny", "/admin/*");

test.each([
  [{}, { allow: [SHOP, "https://b.example"] }, "the origin https://b.example"],
  [
    { allow: ["https://a.shop.example"] },
    { allow: ["https://*.shop.example"] },
    "the origin https://*.shop.example",
  ],
  [
    { allow: ["https://*.a.example"] },
    { allow: ["https://*.a.example", "https://db.a.example"] },
    "private address",
  ],
  [
    { allow: ["*.a.example"] },
    { allow: ["private:*.a.example"] },
    "https://*.a.example at a private address",
  ],
  [{}, { allow: [`${SHOP}:*`] }, `the origin ${SHOP}:*`],
  [{}, { allowPublic: true }, "any origin with a public address"],
  [{ allowPublic: true }, { allowPublicWithLogin: true }, "together with a login"],
  [{ deny: ["t.example"] }, { deny: ["https://t.example"] }, '"deny" held back of t.example'],
  [{}, { secrets: ["shop"] }, "the secret shop"],
  [{}, { resources: ["https://cdn.example"] }, "resources from https://cdn.example"],
  [{ allow: [], resources: [SHOP] }, {}, `the origin ${SHOP}`],
  [{}, { effects: "approve" }, "effects after an approval"],
  [{ effects: "approve" }, { effects: "allow" }, "effects with no approval"],
  [{ rules: [deny] }, {}, '"deny * /admin/*" holds back'],
  [{ rules: [deny] }, { rules: [{ ...deny, off: true }] }, "holds back"],
  [{ rules: [deny] }, { rules: [{ ...deny, method: "POST" }] }, "holds back"],
  [{}, { rules: [rule("allow", "/cart", "POST")] }, '"allow POST /cart" may let through'],
  [
    { rules: [rule("approve", "/cart", "POST")] },
    { rules: [rule("allow", "/cart", "POST")] },
    "may let through",
  ],
  [{ rules: [rule("allow", "/api/cart", "POST")] }, { rules: [rule("allow", "/api/*", "POST")] }, "/api/*"],
  [
    { rules: [deny, rule("allow", "/*", "POST")] },
    { rules: [rule("allow", "/*", "POST"), deny] },
    "may let through",
  ],
  [
    { effects: "allow" },
    { effects: "allow", rules: [rule("change", "/pay", "POST", { repeatable: true })] },
    "repeatable",
  ],
  [{}, { features: ["cdp"] }, "the feature cdp"],
  [{}, { scopes: ["sessions:save"] }, "the scope sessions:save"],
  [{ slots: ["a"] }, { slots: ["*"] }, "every slot"],
  [{ devices: [] }, { devices: [DEVICE] }, DEVICE],
  [{ devices: [DEVICE] }, {}, "every device"],
  [{}, grant(), "the actor ada"],
  [grant(), grant({ features: ["uploads"] }), "the feature uploads"],
  [grant({ expiresAt: "2030-01-01T00:00:00Z" }), grant(), "use after 2030-01-01"],
  [{ top: { inspection: { patterns: ["secret"] } } }, {}, "matches secret"],
])("from %j to %j a policy is wider, and the way back is only narrower", (narrow, wide, words) => {
  expect(compare(narrow, wide)).toEqual({ wider: [expect.stringContaining(words)], narrower: [] });
  expect(compare(wide, narrow)).toEqual({ wider: [], narrower: [expect.stringContaining(words)] });
});

test.each([
  [{ allow: [SHOP, "https://b.example"] }, { allow: ["https://B.example:443", SHOP] }],
  [{}, { effects: "none", features: [] }],
  [{ rules: [deny] }, { rules: [{ ...deny, name: "Admin", note: "Never.", method: "*" }] }],
  [{ rules: [deny, rule("allow", "/cart", "POST")] }, { rules: [rule("allow", "/cart", "POST"), deny] }],
  [{ presets: ["wordpress"] }, { presets: ["wordpress"], slots: [] }],
])("%j and %j allow the same", (a, b) => {
  expect(compare(a, b)).toEqual({ wider: [], narrower: [] });
});

test("a preset that is added, and a policy with no earlier version, are wider", () => {
  expect(compare({}, { presets: ["wordpress"] }).wider[0]).toContain("of the preset wordpress");
  expect(comparePermissions(undefined, { policy: { written: written({}) } }).wider).toHaveLength(1);
});

test("whenever a request is treated more leniently than before, the policy is called wider", () => {
  const urls = [
    "/*",
    "/a",
    "/a/",
    "/a/*",
    "/a/b",
    "/a/:id",
    "/a/:id?",
    "/ab",
    "/A/b",
    "/b/*",
    "/a*",
    `${SHOP}/a/*`,
  ];
  const rules = fc.record(
    {
      effect: fc.constantFrom("read", "chatter", "change", "allow", "approve", "deny", "graphql"),
      url: fc.constantFrom(...urls),
      method: fc.constantFrom("GET", "HEAD", "POST", "DELETE"),
      query: fc.constantFrom({ x: true }, { x: false }),
    },
    { requiredKeys: ["effect", "url"], noNullPrototype: true },
  );
  const effects = fc.constantFrom("none", "approve", "allow");
  const requests = ["GET", "HEAD", "POST", "DELETE"].flatMap((method) =>
    ["/", "/a", "/a/", "/a/b", "/A/B/", "/a/b?x=1", "/ab", "/b/c", "/a/logout"].map((path) =>
      parseRequest(...outgoing({ method, url: `${SHOP}${path}`, purpose: "resource" })),
    ),
  );
  const strictness = (layer) => {
    const { baseline } = parsePolicy(written(layer));
    return requests
      .map((request) => decideEgress(baseline, request))
      .map(({ kind, needsApproval }) => (kind === "refused" ? 2 : Number(needsApproval === true)));
  };
  const versions = fc
    .array(rules, { minLength: 1, maxLength: 4 })
    .chain((pool) => fc.tuple(...[0, 1].map(() => fc.record({ effects, rules: fc.shuffledSubarray(pool) }))));
  fc.assert(
    fc.property(versions, ([before, after]) => {
      const was = strictness(before);
      if (strictness(after).some((now, at) => now < was[at]))
        expect(compare(before, after).wider).not.toEqual([]);
    }),
    { numRuns: 300 },
  );
});

const server = (more) => ({ name: "browser", tools: "playwright", lane: { allow: [SHOP] }, ...more });
const servers = (...all) => ({ configuration: { servers: all, leftOut: [] } });
const urls = (allowed, blocked = []) => server({ lane: undefined, urls: { allowed, blocked } });

test.each([
  [[server()], [server({ lane: { allow: [SHOP], effects: "allow" } })], "effects with no approval"],
  [[server()], [server({ lane: { allow: [SHOP], downloads: true } })], "downloads"],
  [[server()], [server({ lane: { allow: [SHOP], exportCookies: true } })], "cookies"],
  [[server()], [server({ lane: { allow: [SHOP], uploads: ["files"] } })], "uploads from files"],
  [[server()], [server({ lane: { allow: [SHOP], seed: { slot: "work", origins: [SHOP] } } })], "slot work"],
  [[server({ lane: { allow: [SHOP], account: "ada" } })], [server()], "another account"],
  [[server()], [server({ lane: undefined })], "in no lane"],
  [[server()], [server(), server({ name: "second" })], 'the browser "second"'],
  [[urls([SHOP])], [urls([])], "every URL"],
  [[urls([SHOP])], [urls([SHOP, "https://b.example"])], "https://b.example"],
  [[urls([], [SHOP])], [urls([])], SHOP],
])("from %j to %j a configuration is wider, and not on the way back", (narrow, wide, words) => {
  expect(comparePermissions(servers(...narrow), servers(...wide)).wider).toEqual([
    expect.stringContaining(words),
  ]);
  expect(comparePermissions(servers(...wide), servers(...narrow)).wider).toEqual([]);
});

test("a change to a configuration that cannot be ordered is wider", () => {
  const unread = { configuration: { servers: [server()], leftOut: [{ name: "shell", why: "No browser." }] } };
  for (const after of [servers(server({ others: ["--no-sandbox"] })), unread])
    expect(comparePermissions(servers(server()), after).wider).toEqual([
      expect.stringContaining("may allow more"),
    ]);
});
