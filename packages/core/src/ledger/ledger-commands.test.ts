import { describe, expect, test } from "vitest";
import { said, thrown } from "../errors/error.harness.ts";
import { LaneproofError } from "../errors/error.ts";
import { answer, bench, claimsOf, LOST, row, SITE } from "./ledger.harness.ts";

const refusal = new LaneproofError("SCOPE_DENIED", "No.");
const APPROVE = { kind: "approve", id: "1", by: "pat" };
const CLOSE = { kind: "close", lane: "a", completed: false };
const mirror = (news) => ({ kind: "mirror", changed: [], gone: [], lanes: [], ...news });

/** How effect 1 gets to each point of its life. */
const STAGES = {
  absent: () => {},
  held: ({ admit }) => admit("1", { holdMs: 10 }),
  admitted: ({ admit }) => admit("1"),
  sent: ({ send }) => send("1"),
  lost: ({ send }) => send("1", LOST),
  answered: ({ send, step }) => {
    send("1");
    step({ kind: "end", id: "1", ending: { ...answer(200), slowUntil: 100 } });
  },
  "heard late": (at) => {
    STAGES.answered(at);
    at.step({ kind: "hearing", id: "1", next: undefined });
  },
  unheard: ({ send }) => send("1", answer(200, false)),
  "found applied": ({ send, step }) => {
    send("1", LOST);
    step({ kind: "look-up", id: "1", outcome: "applied" });
  },
};

function benchAt(stage, lane?) {
  const at = bench(lane);
  STAGES[stage](at);
  return at;
}

test.each([
  [{ kind: "withdraw", refusal }, ["absent", "sent"]],
  [{ kind: "time-out" }, ["absent", "admitted", "sent"]],
  [{ kind: "abandon" }, ["absent", "lost", "answered"]],
  [{ kind: "end", ending: answer(200) }, ["absent", "lost", "answered"]],
  [{ kind: "hearing", next: "agent" }, ["absent", "sent"]],
  [{ kind: "hearing", next: "call" }, ["held", "lost", "heard late"]],
  [{ kind: "told" }, ["absent", "lost", "answered", "unheard"]],
  [{ kind: "unheard", effect: row({ state: "answered" }), reason: "" }, ["sent", "unheard"]],
  [{ kind: "unheard", effect: row({ state: "answered", repeatable: true }), reason: "" }, ["absent"]],
  [{ kind: "look-up", outcome: "applied" }, ["absent", "sent", "answered"]],
  [{ kind: "shut", lane: "a" }, ["sent"]],
  [CLOSE, ["lost", "heard late", "found applied"]],
  [{ ...CLOSE, lane: "unknown" }, ["sent"]],
])("%j does nothing to an effect that is %j", (command, stages) => {
  for (const stage of stages) {
    const { step, last } = benchAt(stage);
    step({ id: "1", ...command });
    expect({ stage, ...last() }).toEqual({ stage, events: [] });
  }
});

test.each([
  ["held", { kind: "deny", by: "pat" }, "denied", "EFFECT_DENIED: An approver denied it. Nothing was sent."],
  ["held", { kind: "time-out" }, "not-sent", "EFFECT_DENIED: Nobody approved it in time."],
  ["held", { kind: "end", ending: LOST }, "not-sent", "EFFECT_DENIED: The door gave it up."],
  ["held", { kind: "withdraw", refusal }, "denied", "SCOPE_DENIED: No."],
  ["admitted", { kind: "withdraw", refusal }, "not-sent", "SCOPE_DENIED: No."],
  ["admitted", { kind: "abandon" }, "not-sent", "EFFECT_DENIED: Its page stopped waiting."],
  ["admitted", { kind: "abandon", reason: "It took too long." }, "not-sent", "It took too long."],
  ["admitted", { kind: "shut", lane: "a" }, "not-sent", "STALE_EPOCH: The lease under which this request"],
  ["admitted", CLOSE, "not-sent", "LEASE_EXPIRED: The lane has been released."],
  [
    "absent",
    { kind: "refuse", refusal, lane: "a", epoch: 1, url: new URL(SITE), description: { method: "POST" } },
    "denied",
    "SCOPE_DENIED: No.",
  ],
])("an effect that is %s never leaves after %j, and its page is told why", (stage, command, state, why) => {
  const { step, last } = benchAt(stage);
  step({ id: "1", ...command });
  const [event, ...more] = last().events;
  expect([event.effect.state, event.effect.reason, more]).toEqual([state, event.refusal.message, []]);
  expect(said(event.refusal)).toContain(why);
  step({ kind: "leave", id: "1" });
  expect(said(last().refusal)).toContain("EFFECT_DENIED: The request was withdrawn");
});

test.each([
  ["absent", APPROVE, "UNAVAILABLE: There is no such effect"],
  ["held", { ...APPROVE, by: "agent" }, "SCOPE_DENIED: A lane's holder cannot approve"],
  ["sent", APPROVE, "STALE_EFFECT: Effect 1 is in-flight. Only a held effect"],
  [
    "held",
    { ...APPROVE, kind: "reconcile" },
    "STALE_EFFECT: Effect 1 is held. Only an effect that is in doubt",
  ],
])("a decision that cannot be made says why: %#", (stage, command, why) => {
  const { step, last } = benchAt(stage);
  step(command);
  expect(said(last().refusal)).toContain(why);
});

test("a handoff lists what is under way or in doubt, and nothing whose outcome is known", () => {
  const listed = Object.keys(STAGES).filter((stage) => benchAt(stage).ledger().pending("a").length > 0);
  expect(listed).toEqual(["held", "admitted", "sent", "lost", "unheard"]);
});

describe("a lane", () => {
  test("is opened once, and sends nothing after it is closed", () => {
    const { open, step, admit } = bench();
    expect(thrown(() => open("a"))).toBe("INTERNAL: Lane a is already open.");
    step(CLOSE);
    expect(admit("1")).toBe("LEASE_EXPIRED");
  });

  test.each([
    ["sent", { state: "unknown", reason: "Its lane ended." }],
    ["answered", { unheard: true, reason: "Its lane ended before the agent had heard the outcome." }],
  ])("that ends leaves an effect that is %s in doubt", (stage, doubt) => {
    const { step, rows } = benchAt(stage);
    step(CLOSE);
    expect(rows.get("1")).toMatchObject(doubt);
  });

  test("gives an effect only the claims that it falls under", () => {
    const { admit, rows } = bench({ paths: ["/r", "/s"] });
    admit("1");
    admit("2", { path: "/t", digest: "other" });
    expect([rows.get("1").claims, rows.get("2").claims]).toEqual([[`${SITE}/r`], undefined]);
  });

  test("that is refused a claim is told what to wait for", () => {
    const { open, send, step, end, last } = bench({ paths: ["/"] });
    const claiming = (path) => {
      open("b", { paths: [path] });
      return last().refusal.message;
    };
    expect(claiming("/r")).toContain(`Lane a has claimed ${SITE}. Nothing was sent. Work on something else`);
    send("1", LOST);
    step(CLOSE);
    expect(claiming("/r")).toContain("That lane has ended with an unknown effect");
    step(mirror({ gone: ["1"], lanes: [{ id: "far", claims: claimsOf(`${SITE}/s`) }] }));
    expect(claiming("/s")).toContain("Work on something else");
    open("a");
    send("2");
    expect(claiming("/r")).toContain("(effect 2) is still on its way");
    end("2", LOST);
    expect(claiming("/r")).toContain("(effect 2) may or may not have been applied");
  });
});

describe("recovery", () => {
  const recovered = (fields, now = 0) => {
    const at = bench();
    at.step({ kind: "recover", effects: [row(fields)] }, now);
    return at;
  };

  test.each([
    [{ state: "held" }, "not-sent", "The host stopped while it was held."],
    [{ state: "in-flight" }, "unknown", "The host stopped while it was on its way."],
    [{ state: "answered", hearing: "agent" }, "answered", "The host stopped before the agent had heard"],
  ])("says why %j is %s", (fields, state, reason) => {
    expect(recovered(fields).rows.get("1")).toMatchObject({ state, reason: expect.stringContaining(reason) });
  });

  test.each([
    { state: "in-flight" },
    { state: "unknown" },
    { state: "answered", hearing: "agent" },
    { state: "answered", unheard: true, slowUntil: 0 },
  ])("awaits no answer to %j", (fields) => {
    expect(recovered(fields).step({ kind: "end", id: "1", ending: answer(201) })).toBe("ok");
  });

  test.each([
    [
      { state: "unknown", lapsesAt: 5 },
      { state: "unknown", repeatable: true },
    ],
    [{ state: "applied", lapsesAt: 5 }, { state: "applied" }],
    [
      { state: "answered", slowUntil: 5 },
      { state: "answered", changedAt: 0 },
    ],
  ])("settles %j once its time is up", (fields, settled) => {
    expect(recovered(fields, 4).ledger().open()).toEqual([row(fields)]);
    const { rows, ledger } = recovered(fields, 5);
    expect([rows.get("1"), ledger().open()]).toEqual([row({ changedAt: 5, ...settled }), []]);
  });

  test("leaves a settled effect as it is", () => {
    expect(recovered({ state: "answered", lapsesAt: 5 }, 9).last().events).toEqual([]);
  });
});

describe("a doubt", () => {
  test("does not lapse while another lane's page is still getting the answer", () => {
    const { send, step, open } = bench();
    send("1", undefined, { description: { lapsesAt: 5 } });
    step({ kind: "end", id: "1", ending: answer(200) });
    open("b");
    expect(step({ ...CLOSE, lane: "b" }, 9)).toBe("ok");
  });

  test("that a look-up finds not applied is over", () => {
    const { send, step, rows, ledger } = bench();
    send("1", LOST, { description: { lapsesAt: 5 } });
    step({ kind: "look-up", id: "1", outcome: "not-applied" });
    const { state, unheard, lapsesAt, decisions } = rows.get("1");
    expect({ state, unheard, lapsesAt, decisions }).toEqual({
      state: "not-applied",
      decisions: [{ decision: "not-applied", by: "look-up", at: 0 }],
    });
    expect(ledger().open()).toEqual([]);
  });

  test("that is reconciled is not listed, though its answer is still awaited", () => {
    const { step, reconcile, ledger } = benchAt("sent");
    step({ kind: "abandon", id: "1" });
    reconcile("1");
    expect([ledger().open(), ledger().effect("1").state]).toEqual([[], "applied"]);
  });

  test("of another host's is not ended by an answer here", () => {
    const { step } = bench();
    step(mirror({ changed: [row({ lane: "far", state: "unknown" })] }));
    expect(step({ kind: "end", id: "1", ending: answer(200) })).toBe("ok");
  });

  test("begins when an answer turns out not to have reached the agent, even if the effect had settled", () => {
    const { send, step, admit, rows } = bench();
    send("1", answer(200));
    step({ kind: "unheard", effect: rows.get("1"), reason: "Cut." });
    expect(rows.get("1")).toMatchObject({ unheard: true, reason: "Cut." });
    expect(admit("2", { digest: "other" })).toBe("DUPLICATE_EFFECT");
  });
});

describe("who has heard", () => {
  test("a change that outlives its tool call is the caller's to hear, unless it is repeatable or gets lost", () => {
    const { send, step, last, rows } = benchAt("sent");
    step({ kind: "hearing", id: "1", next: "call" });
    expect(last().events).toMatchObject([{ effect: { hearing: "call" }, unseen: true }]);
    step({ kind: "end", id: "1", ending: LOST });
    expect(rows.get("1").hearing).toBeUndefined();
    send("2", undefined, { path: "/s", digest: "other", description: { repeatable: true } });
    expect(step({ kind: "hearing", id: "2", next: "call" })).toBe("ok");
  });

  test("a repeat may wait for an answer that is on its way to the page", () => {
    expect(benchAt("answered").admit("2", { mayWait: true })).toBe("wait for 1");
  });

  test("a slow answer stops blocking once the agent is told of it", () => {
    const { step, last, ledger } = benchAt("answered");
    step({ kind: "hearing", id: "1", next: "agent" });
    const effect = { ...ledger().effect("1"), slowUntil: undefined };
    step({ kind: "told", id: "1" });
    expect([last().events, ledger().effect("1")]).toEqual([[{ effect, unseen: true }], effect]);
  });

  test("a look-up's result is told once", () => {
    const { step } = benchAt("found applied");
    expect([1, 2].map(() => step({ kind: "told", id: "1" }))).toEqual(["applied", "ok"]);
  });

  test.each([
    ["the agent's own", {}, { gesture: "g" }, true, undefined],
    ["the page's", {}, {}, true, true],
    ["the same owner's in another lane", { lane: "b", discreet: true }, { gesture: "g" }, true, undefined],
    ["another owner's", { lane: "c", discreet: false }, { gesture: "g" }, true, undefined],
    ["another owner's under a policy", { lane: "c", discreet: true }, { gesture: "g" }, false, true],
  ])("the refusal of a repeat that is %s: %#", (_whose, more, description, namesIt, unheard) => {
    const { open, admit, last, rows } = benchAt("found applied", { slot: "s" });
    open("b", { owner: "a" });
    open("c", { slot: "s" });
    admit("2", { description, ...more });
    expect([last().refusal.message.includes("effect 1"), rows.get("1").unheard]).toEqual([namesIt, unheard]);
  });

  test("a lane is told of its own effect, though that was stored with no owner", () => {
    const { step, admit, last } = bench({ slot: "s" });
    step({ kind: "recover", effects: [row({ state: "unknown", owner: undefined, slot: "s" })] });
    admit("2", { discreet: true });
    expect(last().refusal.message).toContain("effect 1");
  });
});

describe("the holder's word that a change is different", () => {
  const declare = (step) => step({ kind: "different", lane: "a", action: row().action, by: "agent" });

  test("is kept for the blocked action that it names", () => {
    const { step, send, admit, rows } = bench();
    declare(step);
    send("1", LOST);
    send("2", LOST, { path: "/s", digest: "s" });
    expect(rows.get("1").decisions).toBeUndefined();
    expect([admit("3", { path: "/s", digest: "x" }), admit("4", { digest: "y" })]).toEqual([
      "DUPLICATE_EFFECT",
      "in-flight",
    ]);
  });

  test("does not pass to the next holder", () => {
    const { step, admit } = benchAt("lost");
    declare(step);
    step({ kind: "shut", lane: "a" });
    expect(admit("2", { digest: "other" })).toBe("DUPLICATE_EFFECT");
  });
});

describe("an approval checks for repeats as the admission did", () => {
  const approved = (options, news = () => []) => {
    const at = bench({ slot: "s" });
    at.admit("1", { holdMs: 10, ...options });
    const doubt = row({ id: "9", lane: "far", owner: "bob", slot: "s", state: "unknown" });
    at.step(mirror({ changed: [doubt, ...news(at.rows)] }));
    at.step(APPROVE);
    return at.last().refusal?.message ?? at.step({ kind: "leave", id: "1" });
  };

  test("with its options", () => {
    expect([approved({ safe: true }), approved({ follows: ["9"] })]).toEqual(["ok", "ok"]);
    expect(approved({ discreet: false })).toContain("effect 9");
  });

  test("and with the strictest, if another host has rewritten the effect", () => {
    expect(approved({ safe: true, discreet: false }, (rows) => [rows.get("1")])).toContain("as this account");
  });
});
