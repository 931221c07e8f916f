import { describe, expect, test } from "vitest";
import { said, thrown } from "../errors/error.harness.ts";
import { parseShape } from "../formats/shape.ts";
import { NO_COLLECTIONS, ownCollection, saveCollection } from "./changes.ts";
import { CollectionSetSchema, screenContent } from "./collection.ts";
import { checkInspection, compilePattern } from "./inspection.ts";
import { PLAN_MS, plannedCollection, Plans } from "./plans.ts";

const owner = { device: "d", actor: "ada", generation: 1 };
const TAB = { url: "https://a.example/", title: "" };
const contentOf = (more = {}) => ({ name: "n", tabs: [TAB], activeIndex: 0, ...more });
const save = (set, more = {}, revision?, by = owner) =>
  saveCollection(set, { owner: by, content: contentOf(more), revision, newId: `c${set.revision}` })
    .collectionSet;

test("what is saved can be read back", () => {
  const set = save(NO_COLLECTIONS);
  expect(parseShape(CollectionSetSchema, set, "The file")).toEqual(set);
});

test.each([
  [{ name: "m", cookies: "" }, undefined, "INVALID: The collection "],
  [{ name: "m", activeIndex: 1 }, undefined, "INVALID: The active tab must be one of the saved tabs"],
  [{}, undefined, "STALE_REVISION: You already have a collection of that name. Nothing was saved"],
  [{}, 0, "STALE_REVISION: The collections have changed since that revision. Nothing was saved"],
])("a save of %j at revision %s says why it is refused", (more, revision, why) => {
  expect(thrown(() => save(save(NO_COLLECTIONS), more, revision))).toContain(why);
});

test("with 16 collections, one can be replaced and none added", () => {
  let set = NO_COLLECTIONS;
  for (let count = 0; count < 16; count++) set = save(set, { name: `n${count}` });
  expect(thrown(() => save(set))).toContain("LIMIT: A device keeps at most 16 collections");
  expect(save(set, { name: "n0" }, 1).collections).toHaveLength(16);
});

test("another owner's collection is refused in the words of one that never was", () => {
  const set = save(NO_COLLECTIONS);
  const missing = thrown(() => ownCollection(set, owner, "none"));
  expect(missing).toContain("UNAVAILABLE: You have no collection with that id");
  expect(thrown(() => ownCollection(set, { ...owner, actor: "bea" }, "c0"))).toBe(missing);
});

test.each([
  [{ url: "about:blank" }, "The URL of tab 2 is not an http or https address", "Leave that tab out"],
  [{ url: "https://:pw@a.example/" }, "The URL of tab 2 holds a user name or password", "Leave that tab out"],
  [
    { url: "https://a.example/login" },
    "The URL of tab 2 has a path that belongs to signing in",
    "Leave that tab out",
  ],
  [
    { url: "https://a.example/callback?code=1" },
    "The URL of tab 2 has an authentication parameter",
    "Leave that tab out",
  ],
  [{ title: "a".repeat(8193) }, "The title of tab 2 is too long", "Leave that tab out"],
  [{ group: { title: "password=x" } }, "The group of tab 2 looks like a credential", "Choose another name"],
])("a text that cannot be kept is refused with its place, its kind and the fix: %#", (inTab, why, fix) => {
  const refusal = said(screenContent(contentOf({ tabs: [TAB, { ...TAB, ...inTab }] })));
  expect(refusal).toContain(`INVALID: ${why}`);
  expect(refusal).toContain(fix);
});

test("the name is screened too", () => {
  expect(said(screenContent(contentOf({ name: "password=x" })))).toMatch(
    /^INVALID: The collection's name .* Choose another name/,
  );
});

test.each([
  [{}, "ok"],
  [{ endpoint: "https://dlp.example/scan", patterns: ["\\p{L}"] }, "ok"],
  [{ endpoint: "https://[" }, 'INVALID: "endpoint" is not a URL'],
  [{ patterns: ["a", "("] }, 'INVALID: "patterns[1]" is not a JavaScript regular expression'],
])("the inspection settings %j give %s", (settings, expected) => {
  expect(thrown(() => checkInspection(settings)).split(",")[0]).toBe(expected);
});

test("an inspection pattern ignores case, and knows Unicode", () => {
  expect(compilePattern("project \\p{L}").test("PROJECT É")).toBe(true);
});

describe("a plan", () => {
  const authorization = { owner, lane: "a", epoch: 1, policy: "p" };
  const setOf = (by = owner) => save(NO_COLLECTIONS, {}, undefined, by);
  const preparing = (plans, id, changes = {}, now = 0, set = setOf(changes.owner)) =>
    thrown(() => plans.prepare(id, { ...authorization, ...changes }, set, "c0", now));

  test.each([
    [{}, 0, 1, "LIMIT: An actor has at most 8 open plans"],
    [{ lane: "b", epoch: 2 }, 0, 1, "LIMIT"],
    [{ owner: { ...owner, actor: "bea" } }, 0, 1, "ok"],
    [{ policy: "q" }, 0, 1, "ok"],
    [{ epoch: 2 }, 0, 1, "ok"],
    [{}, PLAN_MS, 1, "ok"],
    [{}, 0, 2, "ok"],
  ])(
    "counts against its owner's 8 only while it can be used: %j at %i and revision %i",
    (changes, now, revision, expected) => {
      const plans = new Plans();
      for (let count = 0; count < 8; count++) preparing(plans, `p${count}`);
      expect(
        preparing(plans, "more", changes, now, { ...setOf(changes.owner), revision }).slice(
          0,
          expected.length,
        ),
      ).toBe(expected);
    },
  );

  test("counts against the host's 256", () => {
    const plans = new Plans();
    const [collection] = setOf().collections;
    const outcomes = Array.from({ length: 257 }, (_, at) => {
      const one = { ...owner, actor: `a${at}` };
      return preparing(plans, `p${at}`, { owner: one }, 0, {
        revision: 1,
        collections: [{ ...collection, owner: one }],
      });
    });
    expect(outcomes.slice(255)).toEqual(["ok", expect.stringContaining("LIMIT")]);
  });

  test("is void if the clock is set back", () => {
    const plans = new Plans();
    preparing(plans, "p", {}, 5);
    expect(thrown(() => plans.consume("p", owner, 4))).toContain("UNAVAILABLE: You have no such plan");
  });

  test.each([
    [{ owner: { ...owner, generation: 2 } }, 1, "STALE_EPOCH: That was begun under another lease"],
    [{ lane: "b" }, 1, "STALE_EPOCH"],
    [{ epoch: 2 }, 1, "STALE_EPOCH"],
    [{ policy: "q" }, 1, "STALE_REVISION: The policy has changed"],
    [{}, 2, "STALE_REVISION: The collections have changed since the plan was made"],
  ])("opens nothing with %j at revision %i", (changes, revision, why) => {
    const plan = new Plans().prepare("p", authorization, setOf(), "c0", 0);
    expect(
      thrown(() => plannedCollection(plan, { ...authorization, ...changes }, { ...setOf(), revision })),
    ).toContain(why);
  });
});
