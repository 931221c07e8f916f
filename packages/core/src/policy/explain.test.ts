import { expect, test } from "vitest";
import { SITE, termsOf } from "../request/request.harness.ts";
import { authorityOf, barred } from "./authority.ts";
import { explain } from "./explain.ts";
import { ada, policyOf } from "./policy.harness.ts";

const CDN = "https://cdn.example";
const outgoing = (line, purpose = "resource") => {
  const [method, target] = line.split(" ");
  return { method, url: new URL(target, SITE), purpose, headers: { "content-type": "application/json" } };
};
const layer = () => ({
  allow: ["https://first.example", SITE],
  resources: [CDN],
  effects: "approve",
  rules: [
    { url: "/admin", effect: "deny" },
    { method: "POST", url: "/pay", effect: "change" },
    { name: "Autosave", url: "/draft", effect: "chatter" },
    { url: "/graphql", effect: "graphql" },
  ],
  presets: [
    {
      format: "laneproof/preset/v1",
      name: "shop",
      rules: ["/a", "/find"].map((url) => ({ url, effect: "read" })),
    },
  ],
});
const ALLOWED = `"allow" has ${SITE}; `;
const MODE = '"effects" is "approve"';
const ONLY_LOADED = `"resources" has ${CDN}, which may be loaded from, but not visited or acted on`;

test.each([
  ["GET ftp://shop.example/", {}, "deny", "only http and https origins can be allowed", undefined],
  ["GET https://b.example/", {}, "deny", 'neither "allow" nor "resources" has https://b.example', undefined],
  [`GET ${CDN}/a.js`, {}, "read", `"resources" has ${CDN}; no rule matches, and it only reads`, undefined],
  [`GET ${CDN}/`, { purpose: "navigation" }, "deny", ONLY_LOADED, undefined],
  [`POST ${CDN}/`, {}, "deny", ONLY_LOADED, undefined],
  [`POST ${CDN}/admin`, {}, "deny", `"resources" has ${CDN}; rules[0] (* /admin) says "deny"`, 0],
  [
    "GET /?s=chair&_wpnonce=1",
    {},
    "read",
    `${ALLOWED}no rule matches, and it is a search, which is sent without its token`,
    undefined,
  ],
  [
    "GET /logout",
    {},
    "approve",
    `${ALLOWED}no rule matches, and the site marks it as a change, and ${MODE}`,
    undefined,
  ],
  ["POST /save", {}, "approve", `${ALLOWED}no rule matches, and ${MODE}`, undefined],
  ["POST /pay", {}, "approve", `${ALLOWED}rules[1] (POST /pay) says "change", and ${MODE}`, 1],
  ["POST /draft", {}, "allow", `${ALLOWED}rules[2] (Autosave) says "chatter", and ${MODE}`, 2],
  [
    "POST /graphql",
    { query: "{ a }" },
    "read",
    `${ALLOWED}rules[3] (* /graphql) says "graphql", and it is a query`,
    3,
  ],
  [
    "POST /graphql",
    { query: "mutation { a }" },
    "approve",
    `${ALLOWED}rules[3] (* /graphql) says "graphql", it is no query, and ${MODE}`,
    3,
  ],
  ["POST /find", {}, "read", `${ALLOWED}rules[1] of the preset shop (* /find) says "read"`, undefined],
])("%s with %j is ruled %s, and the reason is given", (line, { purpose, query }, ruling, because, rule) => {
  const authority = authorityOf(policyOf(layer(), { allow: [] }), {}, 0);
  const explanation = explain(
    authority,
    undefined,
    outgoing(line, purpose),
    query && Buffer.from(JSON.stringify({ query })),
  );
  expect(explanation.layers).toEqual([{ layer: "the baseline", ruling, because, rule }]);
  expect(explanation.ruling).toBe(ruling);
});

test("each layer has its own ruling, and a refusal is given as the agent would get it", () => {
  const authority = ada(policyOf({ allow: [SITE], effects: "allow" }, { allow: [SITE] }));
  expect(
    explain(authority, termsOf("approve", [{ url: "/pay", effect: "change" }]), outgoing("POST /pay")),
  ).toMatchObject({
    ruling: "deny",
    code: "EFFECT_DENIED",
    message: expect.stringContaining("the grant of ada does not allow"),
    layers: [
      { layer: "the baseline", ruling: "allow" },
      { layer: "the grant of ada", ruling: "deny" },
      { layer: "the declaration", ruling: "approve", rule: 0 },
    ],
  });
  expect(explain(barred("Revoked."), undefined, outgoing("GET /"))).toMatchObject({
    code: "SCOPE_DENIED",
    layers: [],
  });
});

test("a change whose URL is too long to match any rule is not explained as a read", () => {
  const endless = outgoing(`POST /${"a".repeat(1_000_000)}`);
  expect(explain(authorityOf(undefined, {}, 0), undefined, endless).ruling).toBe("allow");
});
