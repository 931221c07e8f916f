import { expect, test } from "vitest";
import { decideEgress, mayPassWithSomeBody } from "../egress/egress.ts";
import { parseBinding } from "../lane/binding.ts";
import { parseDeclaration } from "../lane/declaration.ts";
import { authorityOf } from "../policy/authority.ts";
import { parsePolicy } from "../policy/policy.ts";
import { parseMessage, parseRequest } from "../request/parse.ts";
import { changeFor, describeChange, refusalToGrant, withChange } from "./grants.ts";

const SHOP = "https://shop.example";
const OTHER = "https://other.example";

function lane(declared = {}, { baseline, binding } = {}) {
  const policy = baseline && parsePolicy({ format: "laneproof/policy/v1", baseline });
  return {
    terms: parseDeclaration({ name: "a", owner: "a", allow: [SHOP], ...declared }),
    authority: authorityOf(policy, {}, 0),
    binding: binding && parseBinding(binding),
  };
}

/** "GO" is a navigation, and "WS" opens a WebSocket. */
function request(line) {
  const [verb, url, form] = line.split(" ");
  const purpose = { GO: "navigation", WS: "websocket" }[verb] ?? "resource";
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  return parseRequest(
    { method: purpose === "resource" ? verb : "GET", url: new URL(url), purpose, ...(form && { headers }) },
    form && new TextEncoder().encode(form),
  );
}

function granted(snapshot, refused, effect = "allow") {
  const parsed = typeof refused === "string" ? request(refused) : refused;
  const change = changeFor(snapshot, parsed);
  expect(refusalToGrant(snapshot, change, parsed)).toBeUndefined();
  return withChange(snapshot.terms, { ...change, rule: change.rule && { ...change.rule, effect } });
}

function fate(terms, line) {
  const decision = decideEgress(terms, typeof line === "string" ? request(line) : line);
  return decision.needsApproval ? "held" : decision.kind;
}

test.each([
  [`GET ${OTHER}/a.js`, { access: "resources" }],
  [`GO ${OTHER}/`, { access: "visit" }],
  [`POST ${SHOP}/orders/17/cancel`, { rule: { method: "POST", url: `${SHOP}/orders/:id2/cancel` } }],
  [`POST ${OTHER}/pay`, { access: "visit", rule: { url: `${OTHER}/pay`, effect: "approve" } }],
  ["WS wss://shop.example/live", { rule: { url: "wss://shop.example/live" } }],
])("the narrowest change for %s", (line, expected) => {
  const { access, rule } = changeFor(lane(), request(line));
  expect({ access, rule }).toMatchObject({ access: undefined, rule: undefined, ...expected });
});

test("a resource origin is not visited, and a visited one takes no change, whatever the lane's effects", () => {
  const snapshot = lane({ effects: "allow", rules: [{ url: "/api/*", effect: "allow" }] });
  const lines = [
    `GET ${OTHER}/b`,
    `GO ${OTHER}/`,
    `POST ${OTHER}/x`,
    `POST ${OTHER}/api/x`,
    `POST ${SHOP}/x`,
  ];
  const fates = (terms) => lines.map((line) => fate(terms, line)).join(" ");
  expect(fates(granted(snapshot, `GET ${OTHER}/a`))).toBe("read refused refused refused effect");
  const terms = granted(snapshot, `GO ${OTHER}/`);
  expect(fates(terms)).toBe("read read refused refused effect");
  expect(fates(granted({ ...snapshot, terms }, `POST ${OTHER}/x`))).toBe("read read effect refused effect");
});

test.each([SHOP, "http://localhost:8080", "http://[::1]:8080"])(
  "a rule for %s is for one action there",
  (origin) => {
    const others = [OTHER, "https://shop.example:8443", "http://shop.example", "http://localhost"];
    const terms = granted(lane({ allow: [origin, ...others] }), `POST ${origin}/posts/1 action=save&title=a`);
    expect(fate(terms, `POST ${origin}/posts/2 action=save&title=b`)).toBe("effect");
    expect(mayPassWithSomeBody(terms, request(`POST ${origin}/posts/2`))).toBe(true);
    const refused = [
      `POST ${origin}/posts/1 action=delete`,
      `POST ${origin}/posts/1 action=save&action=delete`,
      `POST ${origin}/posts/1?action=delete action=save`,
      `POST ${origin}/posts/1 action=save&_method=DELETE`,
      `POST ${origin}/posts/..%2fusers action=save`,
      `PUT ${origin}/posts/1 action=save`,
      ...others.map((other) => `POST ${other}/posts/1 action=save`),
    ];
    expect(refused.filter((line) => fate(terms, line) !== "refused")).toEqual([]);
  },
);

test("a granted rule lifts a preset's change, and shadows no rule that denies, holds or reads", () => {
  const rules = [
    { url: "/posts/2", effect: "deny" },
    { url: "/posts/3", effect: "approve" },
    { url: "/posts/4", effect: "read" },
    { url: "/posts/*", effect: "change", name: "Save a post" },
  ];
  const terms = granted(lane({ rules }), `POST ${SHOP}/posts/1`);
  expect([1, 2, 3, 4].map((id) => fate(terms, `POST ${SHOP}/posts/${id}`)).join(" ")).toBe(
    "effect refused held read",
  );
  expect(decideEgress(terms, request(`POST ${SHOP}/posts/1`)).name).toBe("Save a post");
});

test("a change is held if the grant or the lane says so", () => {
  const line = `POST ${OTHER}/pay`;
  expect(fate(granted(lane({ effects: "allow" }), line, "approve"), line)).toBe("held");
  expect(fate(granted(lane({ effects: "approve" }), line, "allow"), line)).toBe("held");
});

test("one kind of WebSocket message can be granted", () => {
  const snapshot = lane({ rules: [{ url: "/live", message: { type: "ping" }, effect: "read" }] });
  const message = (type) =>
    parseMessage(request("WS wss://shop.example/live"), {
      data: new TextEncoder().encode(JSON.stringify({ type })),
      binary: false,
    });
  const terms = granted(snapshot, message("save"));
  expect([fate(terms, message("save")), fate(terms, message("delete"))]).toEqual(["effect", "refused"]);
});

test.each([
  ["what passes", lane(), `GET ${SHOP}/`],
  ["a deny rule", lane({ rules: [{ url: "/x", effect: "deny" }] }), `POST ${SHOP}/x`],
  ["a deny rule, elsewhere", lane({ rules: [{ url: "/x", effect: "deny" }] }), `GO ${OTHER}/x`],
  ["a denied origin", lane({ deny: [OTHER] }), `GO ${OTHER}/`],
  ["a denied origin's resource", lane({ deny: [OTHER] }), `GET ${OTHER}/`],
  ["an origin outside policy", lane({}, { baseline: { allow: [SHOP] } }), `GET ${OTHER}/`],
  ["a change outside policy", lane({}, { baseline: { allow: [SHOP] } }), `POST ${SHOP}/`],
  ["a binding", lane({ slot: "a" }, { binding: { origins: [SHOP], resources: [OTHER] } }), `GO ${OTHER}/`],
  ["a private address", lane(), "GET http://10.0.0.1/"],
  ["a link-local address", lane(), "GO http://[fe80::1]/"],
  ["this machine, from the open web", lane({ allowPublic: true }), "GO http://localhost:3000/"],
  ["a host that reads as a wildcard", lane(), "GO https://*.example/"],
  ["a host that reads as a list", lane(), "GO https://a.example,b.example/"],
])("no change lifts %s", (_what, snapshot, line) => {
  expect(changeFor(snapshot, request(line))).toBeUndefined();
});

test.each([
  [{}, `GO ${OTHER}/`, "wildcard"],
  [{ allowPublic: true }, `POST ${OTHER}/`, "wildcard"],
  [{ resources: ["https://*.example"] }, `GO ${OTHER}/`, "wildcard"],
  [{ resources: [OTHER] }, `GO ${OTHER}/`, "exact"],
  [{}, "GO http://127.0.0.1:3000/", "exact"],
])("with %j, granting %s matches as %s, which says whether it may be private", (declared, line, match) => {
  expect(decideEgress(granted(lane(declared), line), request(line)).match).toBe(match);
});

test("a rule that would not let the request pass is not offered", () => {
  const parsed = request(`POST ${SHOP}/x action=save&action=delete`);
  expect(refusalToGrant(lane(), changeFor(lane(), parsed), parsed)?.message).toContain("No narrow rule");
});

test("a person is warned of this machine, and of a login", () => {
  const warning = (snapshot, line) =>
    describeChange(snapshot.terms, changeFor(snapshot, request(line)), request(line)).warning;
  expect(warning(lane(), `GO ${OTHER}/`)).toBeUndefined();
  expect(warning(lane({ secrets: ["a"] }), "GO http://localhost/")).toMatch(/own machine.*has a login/);
});
