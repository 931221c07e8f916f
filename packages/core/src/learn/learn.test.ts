import fc from "fast-check";
import { expect, test } from "vitest";
import { decideEgress } from "../egress/egress.ts";
import { parseJsonFile } from "../formats/json-file.ts";
import { parseDeclaration } from "../lane/declaration.ts";
import { parseMessage, parseRequest } from "../request/parse.ts";
import { PresetSchema } from "../schemas/preset.ts";
import { learnPreset } from "./learn.ts";

const ORIGIN = "https://app.example";
const BY_PAGE = { by: "page", text: "the page, by itself", since: "nothing", periodic: false };
const LOOKED = "looked";
let gestures = 0;
const click = (label) => ({
  by: "input",
  text: `clicked "${label}" on "Home"`,
  gesture: `g${++gestures}`,
  routine: false,
});

function request(line, body, { headers = {}, purpose = "resource" } = {}) {
  const [method, path] = line.split(" ");
  const url = new URL(path, ORIGIN);
  const bytes = Buffer.from(body === undefined ? "" : typeof body === "string" ? body : JSON.stringify(body));
  if (method !== "WS") return parseRequest({ method, url, purpose, headers }, bytes);
  const socket = parseRequest({ method: "GET", url, purpose: "websocket", headers });
  return body === undefined
    ? socket
    : parseMessage(socket, { data: bytes, binary: false, protocol: undefined });
}

const quiet = (sent, cause = BY_PAGE, status = 200) => ({ request: sent, cause, status, data: "unchanged" });
const changing = (sent, cause = click("Go"), status = 200) => ({
  request: sent,
  cause,
  status,
  data: "changed",
});
const A_CHANGE = changing(request("POST /orders", { sku: 1 }), click("Place order"));

/** Learns from the steps, and gives what becomes of a request in a lane that asks for approvals. */
function learned(steps, { witnessed = true, typed = [] } = {}) {
  const observations = steps
    .map((step, at) => step !== LOOKED && { ...step, at, ...(!witnessed && { data: "unwatched" }) })
    .filter(Boolean);
  const lookedUntil = steps.includes(LOOKED) ? steps.indexOf(LOOKED) : undefined;
  const recording = { url: new URL(ORIGIN), observations, typed, lookedUntil, witnessed, drifts: 0 };
  const { text, warnings } = learnPreset("app", recording);
  const preset = parseJsonFile(PresetSchema, Buffer.from(text), "The preset");
  const terms = parseDeclaration({
    name: "a",
    owner: "a",
    allow: [ORIGIN],
    effects: "approve",
    presets: [preset],
  });
  const fate = (sent) => {
    const decision = decideEgress(terms, sent);
    return decision.kind === "effect" ? (decision.needsApproval ? "asks" : "chatter") : decision.kind;
  };
  return { text, preset, warnings, fate };
}

test("a read's rule keeps out the writes that share its path, seen or not", () => {
  const list = request("POST /ajax", "action=query-items&page=1");
  const beat = request("POST /ajax", "action=heartbeat&screen=1");
  const lock = "action=heartbeat&screen=1&data[lock]=1";
  const { fate } = learned([quiet(list), quiet(beat), quiet(request("POST /ajax", lock)), A_CHANGE]);
  expect([list, beat, request("POST /ajax", lock)].map(fate)).toEqual(["read", "read", "chatter"]);
  expect(fate(request("POST /ajax", "action=heartbeat&screen=1&data[other]=1"))).toBe("chatter");
  const writes = [
    request("POST /ajax", "action=delete&page=1"),
    request("POST /ajax?action=delete", "action=query-items&page=1"),
    request("POST /ajax?rest_route=/users", "action=query-items&page=1"),
    request("POST /ajax", "action=query-items&page=1&_method=DELETE"),
    request("POST /ajax", `${lock}&data[autosave][text]=x`),
  ];
  expect(writes.map(fate)).toEqual(writes.map(() => "asks"));
});

test("a heartbeat that changed the data by some other field is a change, and the others are not", () => {
  const [bare, lock, rider] = ["", "&data[lock]=1", "&data[lock]=1&data[x]=1"].map((more) =>
    request("POST /ajax", `action=heartbeat&screen=1${more}`),
  );
  const { fate } = learned([quiet(bare), changing(lock, BY_PAGE), changing(rider, BY_PAGE)]);
  expect([bare, lock, rider].map(fate)).toEqual(["read", "chatter", "asks"]);
});

test("a list and a creation at one path are told apart by their fields", () => {
  const [list, create] = [request("POST /items", { page: 1 }), request("POST /items", { title: "Lamp" })];
  const { fate } = learned([quiet(list), changing(create)]);
  expect([list, create, request("POST /items", { page: 1, title: "x" })].map(fate)).toEqual([
    "read",
    "asks",
    "asks",
  ]);
});

test.each([
  ["a save by its label", quiet(request("POST /p", { a: 1 }), click("Save"))],
  ["a save by its path", quiet(request("POST /update", { a: 1 }), click("Go"))],
  ["a save by its redirect", quiet(request("POST /p", { a: 1 }), click("Go"), 302)],
  ["a PUT", quiet(request("PUT /p", { a: 1 }), click("Go"))],
  ["a refused request", quiet(request("POST /search", { a: 1 }), BY_PAGE, 403)],
  ["a queued job", quiet(request("POST /p", { a: 1 }), click("Go"), 202)],
  ["a request with an empty answer", quiet(request("POST /p", { a: 1 }), BY_PAGE, 204)],
  ["a sign-in", quiet(request("POST /p", "user=a&password=b"), click("Go"))],
  ["a program", quiet(request("POST /query", { sql: "select 1 from t" }))],
  ["a body with no fields", quiet(request("POST /search", "<list/>"))],
  [
    "a mutation",
    quiet(
      request("POST /g", { query: "mutation M { a }" }, { headers: { "content-type": "application/json" } }),
    ),
  ],
  [
    "a link with a token",
    quiet(request("GET /p?id=1&csrf=abc", undefined, { purpose: "navigation" }), click("Go")),
  ],
  ["what the witness could not judge", { ...quiet(request("POST /search", { a: 1 })), data: "unclear" }],
])("%s is no read, although it changed nothing while looking around", (_, step) => {
  expect(learned([step, LOOKED, A_CHANGE]).fate(step.request)).not.toBe("read");
});

test("a page that asks for confirmation gets a read rule that is off, and that the confirmation would not meet", () => {
  const form = (more) => request("POST /orders/", `action=delete&id=1${more}`, { purpose: "navigation" });
  const { fate, preset } = learned([
    quiet(form(""), click("Go")),
    changing(form("&sure=yes"), click("Yes"), 302),
  ]);
  expect(fate(form(""))).toBe("asks");
  expect(preset.rules[0]).toMatchObject({ effect: "read", off: true, body: { sure: false } });
});

test("with a witness and no signal, looking ends at the first change", () => {
  const [early, late, named] = ["/a", "/b", "/search"].map((path) => request(`POST ${path}`, { x: 1 }));
  const { fate } = learned([
    quiet(early, click("Go")),
    A_CHANGE,
    quiet(late, click("Go")),
    quiet(named, click("Go")),
  ]);
  expect([early, late, named].map(fate)).toEqual(["read", "asks", "read"]);
});

test("a read needs a witness that sees changes, or the signal", () => {
  const list = quiet(request("POST /search", { x: 1 }));
  expect(learned([list, A_CHANGE], { witnessed: false }).fate(list.request)).toBe("asks");
  expect(learned([list, LOOKED, A_CHANGE], { witnessed: false }).fate(list.request)).toBe("read");
  const blind = learned([list, { ...A_CHANGE, data: "unchanged" }]);
  expect(blind.fate(list.request)).toBe("asks");
  expect(blind.warnings[0]).toMatch(/not believed/);
});

test("housekeeping beside a change passes under both methods of its override, and the account's edit does not", () => {
  const override = { headers: { "x-http-method-override": "PUT" } };
  const preferences = { meta: { preferences: { sidebar: true } } };
  const kept = request("POST /users/me", preferences, override);
  const { fate } = learned([LOOKED, A_CHANGE, changing(kept, A_CHANGE.cause)]);
  const edits = [{ email: "a" }, { ...preferences, email: "a" }].map((body) =>
    request("POST /users/me", body, override),
  );
  expect([kept, ...edits].map(fate)).toEqual(["chatter", "asks", "asks"]);
});

test.each([
  ["locking an account", changing(request("POST /users/3/lock", { a: 1 }), click("Lock"))],
  ["an autosave", changing(request("POST /sync", { content: "Dear all" }), BY_PAGE)],
  ["a payment that a page sends as it loads", changing(request("POST /pay", { a: 1 }), BY_PAGE)],
])("%s is not housekeeping", (_, step) => {
  expect(learned([step, LOOKED, A_CHANGE]).fate(step.request)).toBe("asks");
});

test("an unmarked GET that changed the data is a change, and the pages at its path stay open", () => {
  const page = (path) => request(`GET ${path}`, undefined, { purpose: "navigation" });
  const { fate, preset } = learned([
    quiet(page("/index.php?p=1"), click("Next")),
    LOOKED,
    changing(page("/index.php?p=1&x=4"), click("Go"), 302),
    changing(page("/index.php?action=star"), click("Go")),
    changing(page("/post?id=1&action=edit"), click("Prices")),
  ]);
  const paths = ["/index.php?action=star", "/index.php?x=5", "/index.php?p=2", "/post?id=1&action=edit"];
  expect(paths.map(page).map(fate)).toEqual(["asks", "asks", "read", "read"]);
  expect(preset.rules).toContainEqual(expect.objectContaining({ url: "/post", off: true }));
});

test("the page that a sign-in leads to stays open, although it filled a cache", () => {
  const [cause, tools] = [click("Log in"), request("GET /tools", undefined, { purpose: "navigation" })];
  const { fate } = learned([
    changing(request("POST /login", "password=x"), cause, 302),
    changing(tools, cause),
  ]);
  expect(fate(tools)).toBe("read");
});

test("GraphQL queries pass, and mutations keep their names", () => {
  const call = (query, operationName) =>
    request("POST /g", { query, operationName }, { headers: { "content-type": "application/json" } });
  const { fate, preset } = learned([
    quiet(call("query A { a }", "A")),
    changing(call("mutation B { b }", "B"), click("Ship")),
  ]);
  expect([call("query C { c }", "C"), call("mutation A { a }", "A")].map(fate)).toEqual(["read", "asks"]);
  expect(preset.rules[0]).toMatchObject({ name: "Ship", body: { operationName: "B" } });
});

test("a WebSocket that only listens opens, and none of its messages passes", () => {
  const { fate } = learned([quiet(request("WS /events"), BY_PAGE, 101), A_CHANGE]);
  const sent = [
    request("WS /events"),
    request("WS /events", { none: { ever: 1 } }),
    request("WS /events", "x"),
    request("POST /events"),
  ];
  expect(sent.map(fate)).toEqual(["read", "asks", "asks", "asks"]);
});

test("no password, token, cookie, typed text or secret segment is written, wherever it turns up", () => {
  const headers = { cookie: "sid=plaincookie", authorization: "Bearer plainbearer" };
  const { text, preset } = learned(
    [
      quiet(request("GET /admin/")),
      changing(request("POST /admin/login", "user=admin&password=opensesame", { headers })),
      changing(
        request("POST /admin/tags/winter-sale/plaincookie", { action: "opensesame" }),
        click("Delete Winter sale"),
      ),
      changing(
        request("POST /invite/letmein", { type: "plainbearer", k9f8a7b6c5d4: 1 }),
        click("Mail eve@example.com"),
      ),
      quiet(request("POST /x/Zk3pQ9/list", { op: "walrus", mode: "Winter sale" })),
    ],
    { typed: ["admin", "Winter sale", "walrus"].map((one) => ({ text: one, at: 0.5 })) },
  );
  expect(text).not.toMatch(/opensesame|plaincookie|plainbearer|winter|walrus|letmein|k9f8|Zk3p|eve@/i);
  expect(preset.rules.map(({ url }) => url)).toContain("/admin/login");
});

test("whatever a page calls its controls, paths and fields, the preset loads and no write that was seen is a read", () => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("list", "*", "a", "\n}]//", "\u2028", "__proto__", ":x(", "action"),
  );
  const step = fc.record({
    path: text,
    key: text,
    value: text,
    label: text,
    writes: fc.boolean(),
    method: fc.constantFrom("POST", "WS"),
  });
  fc.assert(
    fc.property(fc.array(step, { maxLength: 6 }), (drawn) => {
      const steps = drawn.map(({ path, key, value, label, writes, method }) =>
        (writes ? changing : quiet)(
          request(`${method} /p/${path.replaceAll(" ", "")}`, { [key]: value }),
          click(label),
        ),
      );
      const { fate } = learned([...steps, LOOKED, A_CHANGE]);
      for (const { request: sent, data } of steps)
        if (data === "changed") expect(fate(sent)).not.toBe("read");
    }),
  );
});

test("a read's rule passes the fields that its operation was seen with, in any mix, and no other", () => {
  const search = (fields, query = "") => request(`POST /search${query}`, { q: "a", ...fields });
  const seen = [search({ page: 2 }), search({ filter: { size: "m" } })];
  const { fate } = learned([...seen.map((one) => quiet(one)), A_CHANGE]);
  expect([...seen, search({ page: 3, filter: { colour: "red" } })].map(fate)).toEqual([
    "read",
    "read",
    "read",
  ]);
  const unseen = [search({ page: 2, remember: true }), search({ page: 2 }, "?remember=1")];
  expect(unseen.map(fate)).toEqual(["asks", "asks"]);
});
