import { describe, expect, test } from "vitest";
import { showEffect } from "./effect.ts";
import { answer, bench, claimsOf, lease, LOST, SITE } from "./ledger.harness.ts";

describe("at most once", () => {
  test("different writes in parallel, and a repeat after a clear answer, pass", () => {
    const { send, admit, end } = bench();
    send("1");
    expect(admit("2", { mayWait: true })).toBe("DUPLICATE_EFFECT");
    expect(admit("3", { digest: "other" })).toBe("in-flight");
    expect(end("1", answer(422))).toBe("answered");
    expect(admit("4")).toBe("in-flight");
  });

  test.each([LOST, answer(500)])("an unknown effect blocks its action until reconciled: %o", (ending) => {
    const { send, admit, reconcile, rows } = bench();
    expect(send("1", ending)).toBe("unknown");
    expect(admit("2", { digest: "x", mayWait: true })).toBe("wait for 1");
    expect(admit("2", { digest: "x", path: "//R/%31/?v=2" })).toBe("DUPLICATE_EFFECT");
    expect(admit("6", { digest: "y", path: "/r/2" })).toBe("DUPLICATE_EFFECT");
    expect(admit("3", { digest: "y", path: "/r/1?action=like" })).toBe("in-flight");
    expect(admit("4", { digest: "z", method: "PUT" })).toBe("in-flight");
    expect([reconcile("1"), reconcile("1"), reconcile("3"), reconcile("9")]).toEqual([
      "applied",
      "STALE_EFFECT",
      "STALE_EFFECT",
      "UNAVAILABLE",
    ]);
    expect(rows.get("1").decisions).toEqual([{ decision: "applied", by: "pat", at: 0 }]);
    expect(admit("5")).toBe("in-flight");
  });

  test("a late answer frees nothing, because nobody has heard it", () => {
    const { send, step, end, admit, reconcile, restart, open, ledger } = bench({ slot: "s" });
    send("1");
    expect(step({ kind: "abandon", id: "1" })).toBe("unknown");
    expect(ledger().pending("a")).toHaveLength(1);
    expect(end("1", answer(200, false))).toBe("answered");
    expect(ledger().pending("a")).toMatchObject([{ state: "answered", unheard: true }]);
    expect(admit("2", { digest: "other" })).toBe("DUPLICATE_EFFECT");
    restart();
    open("b", { slot: "s" });
    expect(admit("3", { lane: "b" })).toBe("DUPLICATE_EFFECT");
    reconcile("1");
    expect(admit("4", { lane: "b" })).toBe("in-flight");
  });

  test("an answer after a reconciliation is noted, and undoes nothing", () => {
    const { send, step, end, reconcile, rows } = bench();
    send("1");
    step({ kind: "abandon", id: "1" });
    reconcile("1");
    end("1", answer(201, false));
    expect(rows.get("1")).toMatchObject({ state: "applied", status: 201 });
  });

  test("an unknown GraphQL operation blocks itself and what has no name", () => {
    const { send, admit } = bench();
    send("1", LOST, { operations: ["Save"] });
    const tried = [["Like"], ["Like", "Save"], undefined].map((operations, n) =>
      admit(`x${n}`, { operations, digest: `${n}` }),
    );
    expect(tried).toEqual(["in-flight", "DUPLICATE_EFFECT", "DUPLICATE_EFFECT"]);
  });

  test.each([
    [{ slot: "s" }, "DUPLICATE_EFFECT"],
    [{ account: "ann" }, "DUPLICATE_EFFECT"],
    [{ owner: "a" }, "DUPLICATE_EFFECT"],
    [{ slot: "ann", account: "s" }, "in-flight"],
    [{}, "in-flight"],
  ])("after a crash, a later lane with %o gets %s", (later, expected) => {
    const { send, admit, restart, open, rows } = bench({ slot: "s", account: "ann" });
    send("1");
    admit("2", { digest: "x", holdMs: 10 });
    restart();
    expect([...rows.values()].map(({ state }) => state)).toEqual(["unknown", "not-sent"]);
    open("b", later);
    expect(admit("3", { lane: "b" })).toBe(expected);
  });

  test("an effect leaves once, and only under its own epoch", () => {
    const { send, admit, step, rows } = bench();
    send("1");
    expect(step({ kind: "leave", id: "1" })).toBe("EFFECT_DENIED");
    admit("2", { digest: "x" });
    expect(step({ kind: "leave", id: "2", lease: { ...lease, epoch: 3 } })).toBe("STALE_EPOCH");
    expect([rows.get("1").state, rows.get("2").state]).toEqual(["in-flight", "not-sent"]);
  });

  test("what has settled is forgotten, and what is shown has no digest", () => {
    const { send, ledger, rows } = bench();
    send("1", answer(200));
    expect(ledger().effect("1")).toBeUndefined();
    expect(showEffect(rows.get("1"))).not.toHaveProperty("digest");
  });
});

describe("approvals", () => {
  const approve = { kind: "approve", id: "1", by: "pat" };

  test("an approval is used once, is never the holder's, and records who gave it", () => {
    const { admit, step, rows } = bench();
    expect([admit("1", { holdMs: 10 }), admit("2", { holdMs: 10 })]).toEqual(["held", "DUPLICATE_EFFECT"]);
    expect(step({ kind: "leave", id: "1" })).toBe("EFFECT_DENIED");
    expect([step({ ...approve, by: "agent" }), step(approve), step(approve)]).toEqual([
      "SCOPE_DENIED",
      "in-flight",
      "STALE_EFFECT",
    ]);
    expect(rows.get("1").decisions).toEqual([{ decision: "approve", by: "pat", at: 0 }]);
  });

  test.each([
    [{ kind: "deny", id: "1", by: "pat" }, 0, "denied"],
    [{ kind: "time-out", id: "1" }, 0, "not-sent"],
    [{ kind: "shut", lane: "a" }, 0, "not-sent"],
    [{ kind: "close", lane: "a" }, 0, "not-sent"],
    [{ kind: "abandon", id: "1" }, 0, "not-sent"],
    [approve, 10, "not-sent"],
    [{ ...approve, lease: { ...lease, epoch: 2 } }, 0, "denied"],
    [{ ...approve, lease: { ...lease, expiresAt: 5 } }, 5, "denied"],
  ])("it never leaves after %j at %i", (command, now, state) => {
    const { admit, step, rows } = bench();
    admit("1", { holdMs: 10 });
    step(command, now);
    expect(step({ ...approve, stored: rows.get("1") })).toBe("STALE_EFFECT");
    expect(step({ kind: "leave", id: "1" })).toBe("EFFECT_DENIED");
    expect(rows.get("1").state).toBe(state);
  });

  test("duplicates and claims are checked again at approval", () => {
    const { admit, send, step, open } = bench();
    admit("1", { holdMs: 10 });
    admit("2", { holdMs: 10, digest: "y", path: "/s/2" });
    send("3", LOST, { digest: "x" });
    open("b", { paths: ["/s/2"] });
    expect([step(approve), step({ ...approve, id: "2" })]).toEqual(["DUPLICATE_EFFECT", "RECORD_CLAIMED"]);
  });
});

describe("claims", () => {
  test.each([
    ...["/r/1", "/r/1/", "/r/1/x?y", "//r//1", "/r/%31", "/R/1;v", "/r/2/..%2F1", "/x;v%2F..%2Fr/1"].map(
      (path) => [path, true],
    ),
    ...["/r/1.json", "/r/1.XML/", "/r/1%2Ejson"].map((path) => [path, true]),
    ...["/r/10", "/r/2", "/r/1.5", "/r/10.json"].map((path) => [path, false]),
  ])("a claim on /r/1 covers %s: %s", (path, covered) => {
    const { open, admit } = bench({ paths: ["/r/1"] });
    open("b");
    expect(admit("1", { lane: "b", path })).toBe(covered ? "RECORD_CLAIMED" : "in-flight");
    expect(open("c", { paths: [path.split("?")[0]] })).toBe(covered ? "RECORD_CLAIMED" : "ok");
  });

  test("a record cannot be claimed while another lane's change of it is on its way or unknown", () => {
    const { send, end, open, reconcile } = bench();
    send("1");
    send("2", undefined, { path: "/s/1", digest: "other", description: { repeatable: true } });
    const claim = (...paths) => open("b", { paths });
    expect([claim("/r/1"), claim("/r")]).toEqual(["RECORD_CLAIMED", "RECORD_CLAIMED"]);
    expect(open("c", { paths: ["/r/2", "/s"] })).toBe("ok");
    end("1", LOST);
    expect(claim("/r/1")).toBe("RECORD_CLAIMED");
    reconcile("1");
    expect(claim("/r/1")).toBe("ok");
  });

  test("nor while another host has such a change in flight", () => {
    const there = bench();
    there.send("1");
    const { step, open } = bench();
    step({ kind: "mirror", changed: [{ ...there.rows.get("1"), lane: "far" }], gone: [], lanes: [] });
    expect(open("b", { paths: ["/r/1"] })).toBe("RECORD_CLAIMED");
  });

  test("a refused lane claims nothing", () => {
    const { open } = bench({ paths: ["/r/1"] });
    expect([open("b", { paths: ["/s", "/"] }), open("c", { paths: ["/s"] })]).toEqual([
      "RECORD_CLAIMED",
      "ok",
    ]);
  });

  test.each(["close", "crash"])("a claim outlives a %s only while an effect under it is unknown", (how) => {
    const { send, step, restart, open, reconcile } = bench({ paths: ["/r", "/s"] });
    send("1");
    if (how === "close") step({ kind: "close", lane: "a" });
    else restart();
    expect([open("b", { paths: ["/r/2"] }), open("c", { paths: ["/s"] })]).toEqual(["RECORD_CLAIMED", "ok"]);
    reconcile("1");
    expect(open("b", { paths: ["/r/2"] })).toBe("ok");
  });

  test("a parsed claim parses to itself", () => {
    const claims = claimsOf(`${SITE}/A%20b/é/%3F/`, SITE);
    expect(claimsOf(...claims)).toEqual(claims);
  });
});

describe("what other hosts did", () => {
  const mirror = (news) => ({ kind: "mirror", changed: [], gone: [], lanes: [], ...news });

  test("their effects and claims block until the store says otherwise", () => {
    const there = bench({ account: "ada" });
    there.send("1", LOST);
    const { step, admit, open } = bench({ account: "ada" });
    const lanes = [{ id: "far", claims: claimsOf(`${SITE}/orders`) }];
    step(mirror({ changed: [{ ...there.rows.get("1"), lane: "far" }], lanes }));
    expect([admit("2"), admit("3", { path: "/orders/1" }), open("b", { paths: ["/"] })]).toEqual([
      "DUPLICATE_EFFECT",
      "RECORD_CLAIMED",
      "RECORD_CLAIMED",
    ]);
    step(mirror({ gone: ["1"] }));
    expect([admit("4"), admit("5", { path: "/orders/1", digest: "other" })]).toEqual([
      "in-flight",
      "in-flight",
    ]);
  });

  test("a request that they have given up never leaves, and a late answer keeps their reconciliation", () => {
    const { step, admit, send, end, rows } = bench();
    admit("waiting", { digest: "other" });
    send("out");
    const changed = [
      { ...rows.get("waiting"), state: "unknown" },
      { ...rows.get("out"), state: "applied" },
    ];
    step(mirror({ changed }));
    expect(step({ kind: "leave", id: "waiting" })).toBe("EFFECT_DENIED");
    expect(end("out", answer(200))).toBe("applied");
  });
});
