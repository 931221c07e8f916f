import { describe, expect, test } from "vitest";
import { parseOriginPattern } from "../request/origin.ts";
import { parseRequest } from "../request/parse.ts";
import { parseRules } from "../rules/rule.ts";
import { decideEgress } from "./egress.ts";

const termsOf = (rules, effects = "none") => ({
  allow: ["https://shop.example", "https://b.example:8443"].map(parseOriginPattern),
  resources: [parseOriginPattern("https://cdn.example")],
  effects,
  rules: parseRules(rules),
});

function requestOf(line, headers = {}) {
  const [method, target] = line.split(" ");
  const url = new URL(target.startsWith("/") ? `https://shop.example${target}` : target);
  return { method, url, headers, purpose: url.protocol === "wss:" ? "websocket" : "resource" };
}

function outcome(terms, line, headers, body) {
  const request = parseRequest(requestOf(line, headers), typeof body === "string" ? Buffer.from(body) : body);
  const decision = decideEgress(terms, request);
  if (decision.kind === "refused") return decision.refusal.code;
  if (decision.kind === "read") return "read";
  return [decision.needsApproval ? "held" : "effect", ...(request.graphql.operations ?? [])].join(" ");
}

describe("rules", () => {
  const terms = termsOf([
    { method: "post", url: "/api/search", effect: "read" },
    { url: "/admin/*", effect: "deny" },
    { url: "/café/%40me", effect: "deny" },
    { url: "/index.php?action=delete", effect: "deny" },
    { method: "DELETE", url: "/api/*", effect: "deny" },
    { method: "GET", url: "/logout", effect: "approve" },
    { url: "https://shop.example/live", effect: "read" },
    { url: "wss://b.example:8443/*", effect: "allow" },
    { url: "/api/*", effect: "allow" },
    { url: "https://other.example/*", effect: "allow" },
  ]);

  test.each([
    ["GET /", "read"],
    ["POST /", "EFFECT_DENIED"],
    ["POST /api/search?q=1", "read"],
    ["POST /api/save", "effect"],
    ["POST /api/save/", "effect"],
    ["POST https://b.example:8443/api/save", "effect"],
    ["OPTIONS /api/save", "read"],
    ["GET /logout", "held"],
    ["HEAD /logout", "held"],
    ["GET /index.php?action=view", "read"],
    ["GET /administrator", "read"],
    ["GET wss://shop.example/live?x=1", "read"],
    ["GET wss://shop.example/other", "EFFECT_DENIED"],
    ["GET wss://b.example:8443/any", "effect"],
    ["POST https://b.example:8443/any", "EFFECT_DENIED"],
    ["POST https://other.example/x", "ORIGIN_DENIED"],
    ["POST https://cdn.example/api/save", "EFFECT_DENIED"],
    ["GET https://cdn.example/a.js", "read"],
  ])("the first match wins, and adds no origin: %s is %s", (line, expected) => {
    expect(outcome(terms, line)).toBe(expected);
  });

  test.each([
    "/admin/x",
    "/%61dmin/x",
    "/%2561dmin/x",
    "//admin///x",
    "/ADMIN/x",
    "/admin;v=1/x",
    "/admin%2Fx",
    "/admin%5Cx",
    "/a/..%2Fadmin/x",
    "/a/..;/admin/x",
    "/%61dmin/..%2Fx",
    "/%61dmin/%zz",
    "/admin",
    "/caf%c3%a9/@me",
    "/café/%40me/",
    "/index.php?x=1&%61ction=delete",
  ])("no spelling slips past a deny rule: %s", (path) => {
    expect(outcome(terms, `GET ${path}`)).toBe("EFFECT_DENIED");
  });

  test("no spelling borrows a lenient rule", () => {
    expect(outcome(terms, "POST /api/..%2Fpay")).toBe("EFFECT_DENIED");
    expect(outcome(terms, "POST /API/save")).toBe("EFFECT_DENIED");
  });

  test("a method override is judged as both methods", () => {
    expect(outcome(terms, "POST /api/x", { "x-http-method-override": "delete" })).toBe("EFFECT_DENIED");
    expect(outcome(terms, "POST /api/x?_method=DELETE")).toBe("EFFECT_DENIED");
  });

  test.each([
    "*",
    "/*",
    "**/save",
    "*/save",
    "https://shop.example",
    "https://*.example/*",
    "*://shop.example/a/:id",
  ])("patterns work as people write them: %s", (url) =>
    expect(outcome(termsOf([{ url, effect: "allow" }]), "POST /a/save?x=1")).toBe("effect"),
  );

  test.each([
    ["shop.example/api", "must be a path like"],
    ["ftp://shop.example/", "must be a path like"],
    ["/a(", "is not a URLPattern"],
    ["/a#b", "fragment"],
    ["https://me:pw@shop.example/", "user name"],
    ["/a/*?x=1", "backslash"],
  ])("a pattern that cannot be enforced is refused: %s", (url, message) => {
    expect(() => parseRules([{ url, effect: "deny" }])).toThrow(new RegExp(`rules\\[0\\].url.*${message}`));
  });
});

describe("graphql", () => {
  const terms = termsOf([{ url: "/graphql", effect: "graphql" }], "allow");
  const json = { "content-type": "application/json; charset=utf-8" };
  const both = "query Q { a } mutation M { b }";

  test.each([
    [{ query: "{ a }" }, "read"],
    [{ query: 'query Q { a(x: "mutation { b }") }', operationName: null }, "read"],
    [{ query: "# query\nmutation Save { b }" }, "effect Save"],
    [{ query: "mutation { x: save, drop }" }, "effect save drop"],
    [{ query: "subscription S { a }" }, "effect S"],
    [{ query: both, operationName: "Q" }, "read"],
    [{ query: both, operationName: "M" }, "effect M"],
    [{ query: both }, "effect"],
    [{ query: "query Q { a } mutation Q { b }", operationName: "Q" }, "effect"],
    [[{ query: "{ a }" }, { query: "{ b }" }], "read"],
    [[{ query: "{ a }" }, { query: "mutation M { b }" }], "effect M"],
    [[], "effect"],
    [null, "effect"],
    [{ operationName: "P", extensions: { persistedQuery: { sha256Hash: "ab" } } }, "effect P"],
    [{ query: "{ a }", documentId: "7" }, "effect"],
    [{ query: "{ a" }, "effect"],
    [{ query: "{a".repeat(20_000) }, "effect"],
  ])("only what is plainly a query is a read: %#", (body, expected) => {
    expect(outcome(terms, "POST /graphql", json, JSON.stringify(body))).toBe(expected);
  });

  test("what servers may read in two ways is an effect", () => {
    const query = '{"query":"{a}"}';
    expect(outcome(terms, "POST /graphql", json, '{"query":"mutation{b}","query":"{a}"}')).toBe("effect");
    expect(outcome(terms, "POST /graphql?query=mutation{b}", json, query)).toBe("effect");
    expect(outcome(terms, "POST /graphql", { "content-type": "text/plain" }, query)).toBe("effect");
    expect(outcome(terms, "POST /graphql", json, {})).toBe("effect");
  });

  test("a GET is judged by its query", () => {
    expect(outcome(terms, "GET /graphql?query={a}")).toBe("read");
    expect(outcome(terms, "GET /graphql?query=mutation{b}")).toBe("effect b");
    expect(outcome(terms, "GET /graphql?query={a}&query=mutation{b}")).toBe("effect");
  });
});
