import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { decideEgress } from "../egress/egress.ts";
import { parsed, SITE, termsOf } from "../request/request.harness.ts";
import { describeEffect } from "./description.ts";
import { forStoring } from "./effect.ts";
import { Ledger } from "./ledger.ts";
import { lookUpOf, outcomeOf, partOf } from "./look-up.ts";

const lease = { kind: "held", epoch: 1, holder: "agent", tokenDigest: "t", expiresAt: Infinity };
const KEY = { digest: (bytes) => createHash("sha256").update(bytes).digest("hex"), seal: () => "sealed" };
const LOST = { kind: "lost", reason: "Cut." };
const OK = { kind: "answered", status: 200, heard: true };
const byPage = (since, periodic = false) => ({ by: "page", text: "", since, periodic });
const RANDOM = ["kJ8sD2mQx91LpZ4vTn7b", "9fQ2xL7pZm4Kd8Ws1Ty6"];

/** A ledger that judges real requests. Each is a click of its own, unless it is given another cause. */
function bench(rules = []) {
  let ledger = new Ledger();
  let count = 0;
  const world = { now: 0, rows: new Map(), said: "" };
  const step = (command) => {
    const { events, refusal } = ledger.step({ lease, ...command }, world.now);
    for (const { effect } of events)
      world.rows.set(effect.id, JSON.parse(JSON.stringify(forStoring(effect))));
    world.said = refusal?.message ?? "";
    return refusal?.code;
  };
  const open = (id, more = {}) => step({ kind: "open", lane: { id, owner: "agent", claims: [], ...more } });
  /** Gives the effect's id, or "refused". */
  const send = (request, ending?, { cause = {}, ...more } = {}) => {
    const id = `e${++count}`;
    const whole = { by: "input", text: "", gesture: id, routine: false, ...cause };
    const description = describeEffect(
      request,
      whole,
      decideEgress(termsOf("allow", rules), request),
      KEY,
      world.now,
    );
    if (step({ kind: "admit", id, lane: "a", epoch: 1, url: request.url, description, ...more }))
      return "refused";
    step({ kind: "leave", id });
    if (ending) step({ kind: "end", id, ending });
    return id;
  };
  const restart = (effects = [...world.rows.values()]) => {
    ledger = new Ledger();
    step({ kind: "recover", effects });
    open("a");
  };
  open("a");
  return { world, step, open, send, restart, passes: (...args) => send(...args) !== "refused" };
}
const refund = (text = "n=5") => parsed("POST /ajax", `action=refund&${text}`);

test("a doubt blocks its action in any words, and no other action at its path", () => {
  const { send, passes, world } = bench();
  send(refund(), LOST);
  expect([passes(parsed("POST /ajax", "action=like")), passes(refund("n=6")), passes(refund())]).toEqual([
    true,
    false,
    false,
  ]);
  expect(world.said).not.toMatch(/nothing was sent|safe to try/i);
});

test("while a page waits, only the same content is a repeat, or a like one that is tried anew", () => {
  const { send, passes } = bench();
  send(refund(`zq=${RANDOM[0]}&csrf=1`), undefined, { cause: { gesture: "first", control: "doc/1" } });
  const again = (cause) => passes(refund(`zq=${RANDOM[1]}&csrf=2`), LOST, { cause });
  expect(passes(refund(`zq=${RANDOM[0]}&csrf=2`), undefined, { cause: { gesture: "first" } })).toBe(false);
  expect([
    again({ control: "doc/1" }),
    again({ control: "reloaded/1" }),
    again({ control: "doc/2" }),
  ]).toEqual([false, false, true]);
});

test("a press of the same control, long after one that is still unanswered, is a repeat in any words", () => {
  const { send, passes, step, world } = bench();
  const on = (control) => ({ cause: { control } });
  send(refund(), undefined, on("doc/1"));
  world.now = 4999;
  expect(passes(refund("n=6"), OK, on("doc/1"))).toBe(true);
  world.now = 5000;
  expect([
    passes(refund("n=7"), OK, on("doc/2")),
    passes(parsed("POST /ajax", "action=like"), OK, on("doc/1")),
    passes(refund("n=8"), OK, { cause: { control: "doc/1", gesture: "e1" } }),
    passes(refund("n=9"), OK, on("doc/1")),
  ]).toEqual([true, true, true, false]);
  expect(world.said).toContain("different_change");
  step({ kind: "different", lane: "a", action: refund().action.text, by: "agent" });
  expect([passes(refund(), OK, on("doc/1")), passes(refund("n=9"), OK, on("doc/1"))]).toEqual([false, true]);
});

test("where readers of the store have the digests' key, no digest depends on a password", () => {
  const cause = {
    by: "input",
    text: "",
    gesture: "g",
    routine: false,
    form: { passwords: ["x"], hidden: [] },
  };
  const digestOf = (body, readable) => {
    const request = parsed("POST /account", body);
    const decision = decideEgress(termsOf("allow", []), request);
    const { digest, looseDigest } = describeEffect(request, cause, decision, { ...KEY, readable }, 0);
    return `${digest} ${looseDigest}`;
  };
  const tellsApart = (readable) =>
    ["user[password]", "x", "pin", "card_number", "key", "name"].filter(
      (name) => digestOf(`${name}=1234`, readable) !== digestOf(`${name}=4321`, readable),
    );
  expect(tellsApart(false)).toHaveLength(6);
  expect(tellsApart(true)).toEqual(["key", "name"]);
});

test("the holder's word lets one different change through under its name, and never the same content", () => {
  const { send, step, passes, world } = bench();
  send(refund(), LOST);
  step({ kind: "different", lane: "a", action: refund().action.text, by: "agent" });
  expect(passes(refund("n=5&csrf=2"))).toBe(false);
  expect(world.rows.get(send(refund("n=6"))).decisions).toEqual([
    { decision: "different", by: "agent", at: 0 },
  ]);
  expect(passes(refund("n=7"))).toBe(false);
});

test("the same Idempotency-Key passes only where a rule says that the site honours it", () => {
  const pay = (key) => parsed("POST /pay", { n: 5 }, { "idempotency-key": key });
  const outcomes = (rules) => {
    const { send, passes } = bench(rules);
    send(pay("one"), LOST);
    return [passes(pay("two")), passes(pay("one"))];
  };
  expect([outcomes([]), outcomes([{ url: "/pay", effect: "change", idempotencyKey: true }])]).toEqual([
    [false, false],
    [false, true],
  ]);
});

test("a request that a rule calls safe to repeat passes a doubt from before that rule", () => {
  const { send, passes } = bench();
  send(refund(), LOST);
  expect(passes(refund(), undefined, { safe: true })).toBe(true);
});

test("after a slow answer, which a client may have given up on, the same change is refused once", () => {
  const { send, step, passes, world } = bench();
  const slowly = () =>
    step({ kind: "hearing", id: send(refund(), { ...OK, slowUntil: 100 }), next: undefined });
  slowly();
  expect([passes(refund("n=6")), passes(refund("n=5&csrf=2"))]).toEqual([true, false]);
  expect(world.said).toContain("answered 200");
  slowly();
  world.now = 100;
  expect(passes(refund())).toBe(true);
});

test("under a policy, a refusal says nothing of another owner's effect", () => {
  const { send, open, passes, world } = bench();
  open("ann", { owner: "ann", account: "shared" });
  open("bob", { owner: "bob", account: "shared" });
  const id = send(refund(), LOST, { lane: "ann" });
  expect(passes(refund(), undefined, { lane: "bob", discreet: true })).toBe(false);
  expect(world.said).not.toMatch(new RegExp(`${id}|earlier|ann\\b`));
  expect(passes(refund(), undefined, { discreet: true })).toBe(true);
});

test.each([
  ["page", "crash", false],
  ["agent", "crash", false],
  ["call", "crash", false],
  [undefined, "crash", true],
  ["agent", "failure", false],
  ["agent", "completion", true],
  ["page", "completion", false],
])("with the answer yet to reach the %s, after a %s a retry passes: %s", (stage, end, expected) => {
  const { send, step, restart, open, passes } = bench();
  const id = send(refund(), OK);
  if (stage !== "page") step({ kind: "hearing", id, next: stage });
  if (end === "crash") restart();
  else {
    step({ kind: "close", lane: "a", completed: end === "completion" });
    open("a");
  }
  expect(passes(refund())).toBe(expected);
});

describe("chatter", () => {
  const blocks = (request, cause, after = 0) => {
    const { send, passes, world } = bench();
    send(request, LOST, { cause });
    world.now = after;
    return !passes(request, undefined, { cause });
  };
  const list = parsed("POST /api/items", { page: 1 });

  test.each([
    ["what a page sends just by loading", list, byPage("nothing")],
    ["what it keeps sending", list, byPage("script", true)],
    ["what typing alone sends", list, { by: "typing" }],
    ["a click's request that the page also sends by loading", list, { routine: true }],
    ["a read by its name", parsed("POST /ajax", "action=query-attachments"), {}],
    ["a GraphQL query", parsed("POST /graphql", { query: "{ a }" }), {}],
    ["a list", parsed("POST /api/users/list", { page: 2 }), {}],
    ["an editor's session", parsed("POST /api/sessions", { path: "a.ipynb" }), {}],
    ["a preview", parsed("POST /ada/demo/markup", "text=Hello"), {}],
    ["a sign-in by its selector", parsed("POST /doku.php", "do=login&u=a&p=b"), {}],
    [
      "a sign-in by its form",
      parsed("POST /", "u=a&p=b"),
      { form: { passwords: ["p"], hidden: [], typable: 2 } },
    ],
    ["a sign-in", parsed("POST /login", "user=a&password=b"), {}],
  ])("never blocks: %s", (_what, request, cause) => expect(blocks(request, cause)).toBe(false));

  test("what a page sends some time after an input blocks, but not for good", () => {
    expect([blocks(list, byPage("input"), 59_000), blocks(list, byPage("input"), 60_000)]).toEqual([
      true,
      false,
    ]);
  });

  test.each([
    ["a click", list, {}],
    ["an agent's timer", list, byPage("script")],
    ["a payment on loading", parsed("POST /orders/7/confirm"), byPage("nothing")],
    ["a deletion on loading", parsed("DELETE /items/7"), byPage("nothing")],
    ["a comment on a page with a reading title", parsed("POST /blog/get-started-with-x/", "text=Hi"), {}],
    ["a change to a thing with a reading name", parsed("POST /projects/analytics", "name=New"), {}],
    ["a booked session", parsed("POST /api/sessions", { day: 3 }), {}],
    ["a sign-up", parsed("POST /login.php?action=register", "user=a"), {}],
    ["a change that begins like a read", parsed("POST /ajax", "action=getOrCreateUser"), {}],
  ])("is not made of %s", (_what, request, cause) => expect(blocks(request, cause, 1e9)).toBe(true));

  test("is still refused while a click's request of its action is in doubt", () => {
    const { send, passes } = bench();
    send(list, LOST);
    expect(passes(list, undefined, { cause: byPage("nothing") })).toBe(false);
  });
});

describe("a look-up", () => {
  const rule = {
    url: "/shops/:shop/add",
    effect: "change",
    lookUp: { url: "/shops/{shop}?q={who}", from: "<ul>", to: "</ul>", find: "{who}" },
  };
  const add = (text) => parsed("POST /shops/7/add", text);
  const filled = (text) => lookUpOf(termsOf("allow", [rule]).rules[0], add(text));

  test("takes its values as text, and is not made with one missing or in doubt", () => {
    expect(filled("who=A%26B%23").url.href).toBe(`${SITE}/shops/7?q=A%26B%23`);
    expect([filled("n=1"), filled("who=a&who=b"), partOf(filled("who=a"), "Please sign in")]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test.each([
    ["<li>A&amp;B<li>A&amp;B", undefined, "applied"],
    ["<li>A&amp;B<li>Other", 500, "unknown"],
    ["<li>A&amp;B", 500, "not-applied"],
    ["<li>A&amp;B", 504, "unknown"],
    ["<li>A&amp;B", 202, "unknown"],
    ["<li>A&amp;B", undefined, "unknown"],
  ])("says not applied only once the application has answered: %s after %s", (after, status, expected) => {
    expect(outcomeOf(filled("who=A%26B"), "<li>A&amp;B", after, { status })).toBe(expected);
  });

  test("that finds it applied refuses the next try in any words, and from then on only the same change", () => {
    const { send, step, passes, world, restart } = bench([rule]);
    step({ kind: "look-up", id: send(add("who=Ann&n=5"), LOST), outcome: "applied" });
    restart();
    expect(passes(add("who=Anne&n=5"))).toBe(false);
    expect(world.said).toContain("was applied");
    expect([passes(add("who=Ann&n=6")), passes(add("who=Bob&n=5"))]).toEqual([false, true]);
  });
});

test.each([
  { state: "unknown" },
  { state: "in-flight" },
  { state: "answered", status: 200, unheard: true },
  { state: "unknown", operations: ["Refund"] },
])("an effect that was stored with no action still blocks its repeats: %j", (standing) => {
  const { restart, open, passes, step } = bench();
  const row = {
    version: 1,
    id: "old",
    lane: "gone",
    epoch: 1,
    method: "POST",
    url: `${SITE}/r/7?a=`,
    digest: "old",
    slot: "s",
  };
  restart([{ ...row, createdAt: 0, changedAt: 0, ...standing }]);
  open("b", { slot: "s" });
  const retry = () =>
    passes(parsed("POST /r/7?a=1", "_method=delete&action=refund"), undefined, { lane: "b" });
  expect(retry()).toBe(false);
  step({ kind: "reconcile", id: "old", by: "pat", outcome: "not-applied" });
  expect(retry()).toBe(true);
});

describe("a path with a token, which is not stored,", () => {
  const [one, other] = RANDOM.map((token) => `/hooks/${token}`);

  test("is blocked by its own doubt, also after a restart", () => {
    const { send, restart, passes, world } = bench();
    send(parsed(`POST ${one}`, "n=1"), LOST);
    restart();
    expect([passes(parsed(`POST ${one}`, "n=2")), passes(parsed("POST /hooks/list", "n=1"))]).toEqual([
      false,
      true,
    ]);
    expect(JSON.stringify([...world.rows.values()])).not.toMatch(new RegExp(RANDOM[0], "i"));
  });

  test("is no repeat of one with another token that is on its way", () => {
    const { send, passes } = bench();
    send(parsed(`POST ${one}`, "n=1"));
    expect([one, other].map((path) => passes(parsed(`POST ${path}`, "n=1")))).toEqual([false, true]);
  });

  test("meets a doubt that was stored with its token and no action, and no other token does", () => {
    const { restart, open, passes } = bench();
    const row = { version: 1, id: "old", lane: "gone", epoch: 1, method: "POST", digest: "old", slot: "s" };
    restart([{ ...row, url: SITE + one, state: "unknown", createdAt: 0, changedAt: 0 }]);
    open("b", { slot: "s" });
    expect([one, other].map((path) => passes(parsed(`POST ${path}`), OK, { lane: "b" }))).toEqual([
      false,
      true,
    ]);
  });

  test("falls under a claim of that token alone, and the refusal does not name it", () => {
    const { open, passes, world } = bench();
    open("b", { claims: [(SITE + one).toLowerCase()] });
    expect([other, `${one}/x`].map((path) => passes(parsed(`POST ${path}`), OK))).toEqual([true, false]);
    expect(world.said).toContain(`has claimed ${SITE}/hooks/-.`);
  });
});
