import { expect, test } from "vitest";
import { needsOf } from "../egress/fix.ts";
import { parseDeclaration } from "../lane/declaration.ts";
import { authorityOf, decideWithin } from "../policy/authority.ts";
import { parsePolicy } from "../policy/policy.ts";
import { parseMessage } from "../request/parse.ts";
import { fate, multipart, parsed, SITE } from "../request/request.harness.ts";
import { decidedAction, describeAction, refusalToAllow, withDecidedAction } from "./action-grants.ts";

const OTHER = "https://other.example";
const lane = (declared = {}) =>
  parseDeclaration({ name: "a", owner: "a", allow: [SITE, OTHER], effects: "approve", ...declared });
const decided = (decision, request, terms = lane()) =>
  withDecidedAction(terms, decidedAction(terms, request, decision));
const under = (baseline?) =>
  authorityOf(
    baseline && parsePolicy({ format: "laneproof/policy/v1", baseline: { allow: [SITE], ...baseline } }),
    {},
    0,
  );
const whyNot = (request, more = {}) =>
  refusalToAllow({ terms: lane(), authority: under(), keptScripts: false, ...more }, request)?.message;

const ajax = (body, query = "", headers?) => parsed(`POST /admin-ajax.php${query}`, body, headers);
const graphql = (query, more = {}) => parsed("POST /graphql", { query, ...more });
const persisted = (sha256Hash) =>
  parsed("POST /graphql", { operationName: "Save", extensions: { persistedQuery: { sha256Hash } } });
const soap = (action) => parsed("POST /soap", "<a/>", { "content-type": "text/xml", soapaction: action });
const message = (fields) =>
  parseMessage(parsed("GET wss://shop.example/live"), {
    data: Buffer.from(JSON.stringify(fields)),
    binary: false,
  });
const many = Array.from({ length: 8 }, (_, at) => `op=a${"b".repeat(at)}`).join("&");

test.each([
  ["other content and ids", parsed("POST /orders/17/note", "a=1"), parsed("POST /orders/18/note?x=1", "b=2")],
  [
    "another encoding",
    ajax("action=save&a=1"),
    ajax(...(([body, headers]) => [body, "", headers])(multipart([["action", "save"]]))),
  ],
  ["another id in a route", ajax("rest_route=/v2/posts/7"), ajax("rest_route=/v2/posts/8")],
  [
    "other arguments",
    graphql("mutation Save { save(id: 1) }"),
    graphql("mutation Save { save(id: 2) { id } }"),
  ],
  ["other variables", persisted("aa"), persisted("aa")],
])("a decision covers %s", (_what, read, later) => {
  expect(whyNot(read)).toBeUndefined();
  expect([fate(decided("allow", read), later), fate(decided("deny", read), later)]).toEqual([
    "effect",
    "refused",
  ]);
});

test.each([
  ["another selector", ajax("action=heartbeat"), ajax("action=delete-post")],
  ["a selector where there was none", ajax("a=1"), ajax("a=1&action=delete")],
  ["a further selector", ajax("action=save"), ajax("action=save&do=delete")],
  ["a second value in the query", ajax("action=save"), ajax("action=save", "?action=delete")],
  ["a selector past those that are shown", ajax(many), ajax(`${many}&do=delete`)],
  ["another value that is shown as *", ajax("op=Save+it"), ajax("op=Delete+all")],
  ["another value that looks like an id", ajax("action=s3upload"), ajax("action=s3delete")],
  ["an override", ajax("a=1"), ajax("a=1&_method=DELETE")],
  ["another origin", parsed("POST /save"), parsed(`POST ${OTHER}/save`)],
  ["a longer path", parsed("POST /orders/1"), parsed("POST /orders/1/refund")],
  ["another GraphQL operation", graphql("mutation Save { save }"), graphql("mutation Drop { drop }")],
  ["a mutation, after a query", graphql("{ me }"), graphql("mutation { drop }")],
])("a decision does not cover %s", (_what, read, later) => {
  expect([fate(decided("allow", read), read), fate(decided("deny", read), read)]).toEqual([
    "effect",
    "refused",
  ]);
  expect([fate(decided("allow", read), later), fate(decided("deny", read), later)]).toEqual(["held", "held"]);
});

test.each([
  ["a body that cannot be read", ajax("a=1"), ajax("a=1", "", { "content-encoding": "gzip" })],
  ["an empty second value", ajax("action=save"), ajax("action=save&action=")],
  ["another case", ajax("action=save"), ajax("action=SAVE")],
  ["a path with two readings", parsed("POST /save"), parsed("POST /drop/..%2Fsave")],
  ["a parameter in the path", parsed("POST /save"), parsed("POST /save;op=drop")],
  ["an override that hides behind another", ajax("_method=PUT"), ajax("_method=PUT", "?_method=PATCH")],
  ["another service's header", soap("urn:a/run"), soap("urn:b/run")],
  [
    "another field under the same name",
    graphql("mutation Save { save }"),
    graphql("mutation Save { save drop }"),
  ],
  ["another persisted operation under the same name", persisted("aa"), persisted("bb")],
  ["a fragment", graphql("mutation S { save }"), graphql("mutation S { ...F } fragment F on M { drop }")],
  [
    "a batch",
    graphql("mutation Save { save }"),
    parsed("POST /graphql", [{ query: "mutation Save { save }" }, { query: "mutation Drop { drop }" }]),
  ],
])("where a server may read it otherwise, it is not allowed, and stays denied: %s", (_what, read, later) => {
  expect(fate(decided("allow", read), read)).toBe("effect");
  expect([fate(decided("allow", read), later), fate(decided("deny", read), later)]).toEqual([
    "held",
    "refused",
  ]);
});

test("an allowed action passes no deny rule, and no approve rule but the one that held it", () => {
  const rules = [
    { url: "/users", body: { role: "root" }, effect: "deny" },
    { url: "/users", body: { role: "admin" }, effect: "approve" },
    { url: "/users", effect: "approve" },
  ];
  const user = (role) => parsed("POST /users", `role=${role}`);
  const terms = decided("allow", user("guest"), lane({ rules }));
  expect(["editor", "admin", "root"].map((role) => fate(terms, user(role)))).toEqual([
    "effect",
    "held",
    "refused",
  ]);
});

test("a denial wins over an allowed action, leaves reads alone, and no declaration is said to lift it", () => {
  const link = parsed("GET /users.php?_wpnonce=0123456789");
  const terms = decided("deny", link, decided("allow", link));
  expect([fate(terms, link), fate(terms, parsed("GET /users.php"))]).toEqual(["refused", "read"]);
  expect(needsOf(terms, link)).toEqual({});
});

test("a WebSocket's message is an action of its own, and allowing the socket warns of its messages", () => {
  const terms = lane({ rules: [{ url: "/live", message: {}, effect: "approve" }] });
  const allowed = decided("allow", message({ type: "note", text: "a" }), terms);
  expect([message({ type: "note" }), message({ type: "drop" })].map((one) => fate(allowed, one))).toEqual([
    "effect",
    "held",
  ]);
  expect(describeAction(parsed("GET wss://shop.example/live"), "allow").warning).toContain(
    "all the messages",
  );
});

test("a later policy holds or refuses an allowed action", () => {
  const request = ajax("a=1");
  const after = (effects) => decideWithin(under({ effects }), decided("allow", request), request);
  expect(["allow", "approve", "none"].map(after)).toMatchObject([
    { needsApproval: false },
    { needsApproval: true },
    { kind: "refused" },
  ]);
});

test("allowing is refused, with the reason, wherever the next request would be held anyway", () => {
  const request = ajax("a=1");
  expect(whyNot(request, { authority: under({ effects: "allow" }) })).toBeUndefined();
  expect(whyNot(request, { authority: under({ effects: "approve" }) })).toContain("the baseline asks for");
  expect(whyNot(request, { keptScripts: true })).toContain("earlier holder");
  expect(whyNot(request, { terms: decided("allow", request) })).toContain("no approval any more");
  expect(whyNot(ajax("a=1", "", { "content-encoding": "gzip" }))).toContain("cannot be read");
  expect(whyNot(graphql("mutation {"))).toContain("cannot be read");
  expect(whyNot(parsed("POST /search", { query: "red shoes" }))).toBeUndefined();
});
