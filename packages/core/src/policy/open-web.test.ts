import { expect, test } from "vitest";
import { said } from "../errors/error.harness.ts";
import { parseDeclaration } from "../lane/declaration.ts";
import { refusalToOpen } from "./authority.ts";
import { differenceOf } from "./difference.ts";
import { explain } from "./explain.ts";
import { ada, policyOf } from "./policy.harness.ts";
import { shadowingIn } from "./shadowing.ts";
import { warningsOf } from "./warnings.ts";

const OPEN = { allow: [], allowPublic: true, effects: "allow" };
const declare = (more) => parseDeclaration({ name: "n", owner: "ada", ...more });
const explained = (authority, url, method = "GET") =>
  explain(authority, undefined, { method, url: new URL(url), purpose: "navigation" });

test("a lane has the open web only if every layer says so, and with a login only if each says that", () => {
  const opens = (policy, more) => said(refusalToOpen(ada(policy), declare(more)));
  const older = { allow: ["https://*.example"], features: ["cdp"] };
  expect(opens(policyOf(OPEN, OPEN), { allowPublic: true, allow: ["news.example"] })).toBe("ok");
  expect(opens(policyOf(older, OPEN), { allowPublic: true })).toMatch(/baseline does not have "allowPublic"/);
  expect(opens(policyOf(OPEN, older), { allowPublic: true })).toMatch(/grant of ada does not have/);
  expect(opens(policyOf(OPEN, OPEN), { allowPublicWithLogin: true })).toContain('"allowPublicWithLogin"');
  expect(opens(policyOf(OPEN, OPEN), { allow: ["localhost:*"] })).toContain(
    "does not allow http://localhost:*",
  );
  expect(warningsOf(policyOf(older, OPEN), 0)).toEqual([expect.stringContaining('"allowPublic"')]);
});

test("a lane with a login cannot reach a policy's open web by listing a site itself", () => {
  const withLogin = { ...OPEN, allowPublicWithLogin: true };
  const rulings = [policyOf(withLogin, OPEN), policyOf(withLogin, withLogin)].map(
    (policy) => explained(ada(policy, { hasPrivateData: true }), "https://news.example/").ruling,
  );
  expect(rulings).toEqual(["deny", "read"]);
});

test.each([
  ["https://news.example/", "GET", "read", '"allowPublic" is set, and it only reads'],
  ["https://news.example/", "POST", "deny", 'needs its origin in "allow"'],
  ["http://10.0.0.1/", "GET", "deny", "covers only public addresses"],
  ["http://ads.tracker.example./", "GET", "deny", '"deny" has tracker.example'],
])("explain says of %s by %s: %s, as %s", (url, method, ruling, because) => {
  const policy = policyOf({ ...OPEN, deny: ["tracker.example"] }, OPEN);
  expect(explained(ada(policy), url, method).layers[0]).toMatchObject({
    ruling,
    because: expect.stringContaining(because),
  });
});

test("a layer must list a lane's secrets", () => {
  const policy = policyOf({ allow: [], secrets: ["*"] }, { allow: [], secrets: ["Shop"] });
  const kindWith = (name) => ada(policy, { secrets: declare({ allow: [], secrets: [name] }).secrets }).kind;
  expect(["shop", "SHOP", "bank"].map(kindWith)).toEqual(["limited", "limited", "barred"]);
});

test("a reviewer sees the open web, a lifted denial, and each origin of a list", () => {
  const of = (baseline) => ({ policy: { baseline }, people: [] });
  const difference = differenceOf(
    of({ allow: ["a.example"], deny: ["t.example"] }),
    of({ allow: ["a.example; b.example"], allowPublic: true }),
  );
  expect(difference.map(({ change, fact }) => `${change} ${fact}`)).toEqual([
    "removed deny: t.example",
    "added allow: b.example",
    "added allowPublic: true",
  ]);
});

test.each([
  [{ allow: ["http://localhost:3000"] }, "http://localhost:3000/*", 1],
  [{ allow: ["http://localhost:*"] }, "http://localhost:3000/*", 0],
  [{ allow: ["http://localhost:*"] }, "/*", 1],
  [{ allow: ["a.example"], allowPublic: true }, "https://a.example/*", 0],
  [{ allow: [], allowPublic: true }, "/*", 1],
])("under %j, a rule for %s shadows %i later ones", (layer, url, count) => {
  const rules = [
    { url, effect: "read" },
    { url: "/admin", effect: "deny" },
  ];
  const { shadowed, uncompared } = shadowingIn(policyOf({ ...layer, rules }, { allow: [] }));
  expect([shadowed.length, uncompared]).toEqual([count, []]);
});
