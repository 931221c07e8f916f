import { describe, expect, test } from "vitest";
import { thrown } from "../errors/error.harness.ts";
import { NEXT_EFFECT_STATES } from "./effect.ts";
import { row, SITE } from "./ledger.harness.ts";
import { OpenEffects } from "./open-effects.ts";
import { RepeatIndex } from "./repeats.ts";

function openWith(...entries) {
  const open = new OpenEffects();
  for (const [fields, request = "out"] of entries) open.put({ effect: row(fields), request });
  return open;
}

test.each([
  ["held", "in-flight denied not-sent"],
  ["in-flight", "answered unknown not-sent"],
  ["unknown", "answered not-sent applied not-applied"],
  ["answered", "applied not-applied"],
  ["applied", "not-applied"],
  ["denied", ""],
  ["not-sent", ""],
  ["not-applied", ""],
])("an effect that is %s can only become: %s", (from, next) => {
  expect(NEXT_EFFECT_STATES[from].join(" ")).toBe(next);
  for (const to of Object.keys(NEXT_EFFECT_STATES)) {
    const legal = to === from || next.split(" ").includes(to);
    expect(thrown(() => openWith([{ state: from }], [{ state: to }]))).toBe(
      legal ? "ok" : `INTERNAL: Effect 1 cannot go from ${from} to ${to}.`,
    );
  }
});

test("a lane's list has its own effects, until each settles or is forgotten", () => {
  const open = openWith([{}], [{ id: "2", claims: [SITE] }], [{ id: "3" }], [{ id: "4", lane: "b" }]);
  const ids = (lane) => open.list(lane).map(({ effect }) => effect.id);
  expect(open.claims.foreign([SITE], "b")).toEqual({ claim: SITE, lane: "a" });
  open.put({ effect: row({ state: "answered" }), request: "over" });
  open.forget("2");
  expect(["a", "b", "c", undefined].map(ids)).toEqual([["3"], ["4"], [], ["3", "4"]]);
  expect(open.claims.foreign([SITE], "b")).toBeUndefined();
});

test("a request's whole URL is kept only while it waits, and its options only while it is held", () => {
  const open = new OpenEffects();
  const whole = new URL(`${SITE}/r/1?token=secret`);
  const kept = () => [open.urlOf(row()) === whole, open.heldOptions.has("1")];
  const keptWhen = (state, request) => {
    open.put({ effect: row({ state }), request });
    return kept();
  };
  open.arrived("1", whole);
  open.withdrawn("1");
  expect(kept()).toEqual([false, false]);
  open.arrived("1", whole);
  open.heldOptions.set("1", {});
  expect([
    keptWhen("held", "waiting"),
    keptWhen("in-flight", "waiting"),
    keptWhen("in-flight", "out"),
  ]).toEqual([
    [true, true],
    [true, false],
    [false, false],
  ]);
});

test("a change that has been answered stands in the way of no claim", () => {
  expect(openWith([{ state: "answered", unheard: true }, "over"]).outUnder([SITE], 0)).toBeUndefined();
});

describe("the index of repeats", () => {
  const OTHER = { digest: "other" };
  const LIKE = { digest: "other", looseDigest: "like" };
  const SAME_GESTURE = { gesture: "first" };
  const different = (at) => ({ ...OTHER, decisions: [{ decision: "different", at }] });
  const called = (state) => ({ state, hearing: "call" });

  test.each([
    ["a new try after an answer that its call missed", called("answered"), OTHER, true],
    ["more of the same gesture after that answer", called("answered"), SAME_GESTURE, false],
    ["the same again by that gesture before that answer", called("in-flight"), SAME_GESTURE, true],
    [
      "something else by that gesture before that answer",
      called("in-flight"),
      { ...SAME_GESTURE, ...OTHER },
      false,
    ],
    ["a change declared different since the doubt", { state: "unknown", createdAt: 5 }, different(5), false],
    ["a change declared different before the doubt", { state: "unknown", createdAt: 5 }, different(4), true],
    [
      "a change declared different from one of no known action",
      { state: "unknown", action: undefined },
      different(5),
      true,
    ],
    [
      "a quick second press, late in a lane's life",
      { control: "d/1", changedAt: 9000 },
      { ...OTHER, control: "d/1", createdAt: 9001 },
      false,
    ],
    [
      "a late second press while the first is held",
      { control: "d/1", state: "held" },
      { ...OTHER, control: "d/1", createdAt: 9000 },
      false,
    ],
    ["another change, when neither came from a control", {}, { ...OTHER, createdAt: 9000 }, false],
    ["the same change while its answer goes to the page", { state: "answered", hearing: "page" }, {}, true],
    [
      "the same change once its answer has reached the page",
      { state: "answered", hearing: "agent" },
      {},
      false,
    ],
    ["the same change after a slow answer", { state: "answered", hearing: "agent", slowUntil: 9 }, {}, true],
    [
      "a like change after one that was found applied",
      { state: "applied", lapsesAt: 9, looseDigest: "like" },
      { ...LIKE, ...SAME_GESTURE },
      true,
    ],
    ["a like change, when only the first has a control", { looseDigest: "like", control: "d/1" }, LIKE, true],
    [
      "a like change, when only the second has a control",
      { looseDigest: "like" },
      { ...LIKE, control: "d/1" },
      true,
    ],
    ["another owner's change, when neither has an account", {}, { lane: "b", owner: "b" }, false],
    ["the same lane's change, when neither has an owner", { owner: undefined }, { owner: undefined }, true],
    [
      "another lane's change, when neither has an owner",
      { owner: undefined },
      { lane: "b", owner: undefined },
      false,
    ],
  ])("%s is blocked: %#", (_what, earlier, request, blocked) => {
    const index = new RepeatIndex();
    index.add(row({ gesture: "first", ...earlier }));
    const later = row({ id: "2", gesture: "second", ...request });
    expect(index.blockerOf(later, new URL(later.url), () => true)?.id).toBe(blocked ? "1" : undefined);
  });

  test("looks at no effect of another action, and at none that was removed", () => {
    const index = new RepeatIndex();
    index.add(row({ id: "3", state: "unknown", action: "DELETE" }));
    index.add(row());
    index.remove(row());
    index.remove(row());
    const asked = [];
    index.blockerOf(row({ id: "2" }), new URL(SITE), (earlier) => asked.push(earlier) < 0);
    expect(asked).toEqual([]);
  });
});
