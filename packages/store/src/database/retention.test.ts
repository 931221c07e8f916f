import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { openStore } from "./store.ts";

const root = await mkdtemp(join(tmpdir(), "laneproof-test-"));
afterAll(() => rm(root, { recursive: true }));
const newFile = async () => join(await mkdtemp(join(root, "store-")), "laneproof.db");
const day = (number) => new Date(Date.UTC(2030, 0, number)).toISOString();
const NOTHING = { expiredThrough: 0, beyond: 1000 };

async function storeWith(lanes) {
  const store = await openStore(await newFile());
  onTestFinished(() => store.close());
  for (const [id, { ended, actor, slot, epoch = 1, effect = { state: "answered" } }] of Object.entries(
    lanes,
  )) {
    await store.lanes.add(
      { lane: { id }, isolation: { slot }, openedBy: actor && { actor } },
      { kind: "vacant", epoch },
    );
    await store.lanes.saveLease(id, { kind: "held", epoch, tokenDigest: `token-${id}` });
    await store.lanes.addEvent(id, 1, { kind: "acquired" });
    await store.effects.save([{ id: `effect-${id}`, lane: id, changedAt: 0, ...effect }]);
    if (ended) await store.lanes.end({ lane: { id }, ended: { at: day(ended) } }, epoch);
  }
  const sweep = async (surplus) => {
    await store.retention.dropLanes({ ...NOTHING, ...surplus });
    return (await store.lanes.ids()).toSorted();
  };
  return { store, sweep };
}

test("ended lanes go by age and by count, with all that is theirs, and live ones stay", async () => {
  const { store, sweep } = await storeWith({
    a: { ended: 1 },
    b: { ended: 2 },
    c: { ended: 3 },
    d: { ended: 3 },
    live: {},
  });
  const remains = async (id) => [
    await store.lanes.findLease(`token-${id}`),
    (await store.lanes.history(id))[0],
    await store.effects.find(`effect-${id}`),
  ];
  expect(await sweep({ beyond: 4 })).toEqual(["a", "b", "c", "d", "live"]);
  expect(await sweep({ expiredThrough: 1 })).toEqual(["b", "c", "d", "live"]);
  expect(await sweep({ beyond: 1 })).toEqual(["d", "live"]);
  expect(await remains("c")).toEqual([undefined, undefined, undefined]);
  expect(await remains("d")).not.toContain(undefined);
  expect(await sweep({ expiredThrough: 99, beyond: 0 })).toEqual(["live"]);
});

test("one actor's many lanes push out none of another's", async () => {
  const busy = Array.from({ length: 8 }, (_, at) => [`busy${at}`, { ended: 2, actor: "busy" }]);
  const quiet = { ended: 1, actor: "quiet" };
  const { sweep } = await storeWith({ quiet0: quiet, quiet1: quiet, ...Object.fromEntries(busy) });
  expect(await sweep({ beyond: 5 })).toEqual(["busy5", "busy6", "busy7", "quiet0", "quiet1"]);
  expect(await sweep({ beyond: 2 })).toEqual(["busy7", "quiet1"]);
});

test("lanes go in the order in which they ended, whatever the clock said", async () => {
  const { sweep } = await storeWith({ ahead: { ended: 900 }, right: { ended: 5 }, behind: { ended: -900 } });
  expect(await sweep({ beyond: 2 })).toEqual(["behind", "right"]);
  expect(await sweep({ beyond: 1 })).toEqual(["behind"]);
});

test("a lane that ends after all others were dropped is not as old as they were", async () => {
  const { store, sweep } = await storeWith({ old: { ended: 1 }, live: {} });
  await store.retention.noteAges(() => "");
  await sweep({ expiredThrough: 1 });
  await store.lanes.end({ lane: { id: "live" }, ended: { at: day(2) } }, 1);
  expect(await sweep({ expiredThrough: 1 })).toEqual(["live"]);
});

test.each([
  { state: "unknown" },
  { state: "held" },
  { state: "in-flight" },
  { state: "answered", unheard: true },
])("an open effect keeps its lane, however old, until it is settled: %o", async (effect) => {
  const { store, sweep } = await storeWith({ open: { ended: 1, effect }, settled: { ended: 2 } });
  const all = { expiredThrough: 99, beyond: 0 };
  expect(await sweep(all)).toEqual(["open"]);
  await store.retention.dropStrayEffects(Infinity);
  expect(await store.effects.open()).toMatchObject([effect]);
  await store.effects.save([{ id: "effect-open", lane: "open", state: "applied" }]);
  expect(await sweep(all)).toEqual([]);
});

test("no epoch falls, on any slot, in whatever order lanes go and however many sweep at once", async () => {
  const { store, sweep } = await storeWith({
    a: { ended: 1, slot: "work", epoch: 7 },
    b: { ended: 2, epoch: 9 },
    c: { ended: 3, slot: "work", epoch: 4 },
    d: { ended: 4, slot: "home", epoch: 2 },
  });
  for (const beyond of [3, 2, 0]) {
    const [left] = await Promise.all([sweep({ beyond }), sweep({ beyond }), sweep({ beyond })]);
    expect(left).toHaveLength(beyond);
    const epochs = [undefined, "work", "home", "other"].map((slot) => store.lanes.highestEpoch(slot));
    expect(await Promise.all(epochs)).toEqual([9, 7, 2, 0]);
  }
});

test("an effect without a lane goes only if it is settled and old", async () => {
  const { store } = await storeWith({ live: {} });
  await store.effects.save([
    { id: "old", lane: "gone", state: "applied", changedAt: 1 },
    { id: "recent", lane: "gone", state: "denied", changedAt: 9 },
    { id: "unknown", lane: "gone", state: "unknown", changedAt: 1 },
  ]);
  await store.retention.dropStrayEffects(5);
  expect((await store.effects.ofLane("gone")).map(({ id }) => id)).toEqual(["recent", "unknown"]);
  expect(await store.effects.ofLane("live")).toHaveLength(1);
});

test("ended lanes are listed a page at a time and found by name, until they are dropped", async () => {
  const { store, sweep } = await storeWith({ a: { ended: 1 }, b: { ended: 2 }, c: { ended: 2 }, live: {} });
  await store.lanes.end({ lane: { id: "a", name: "100% BÜRO" }, ended: { at: day(1) } }, 1);
  const list = (query) => store.lanes.ended({ words: [], limit: 2, ...query });
  const ids = async (query) => (await list(query)).lanes.map(({ id }) => id);
  const { next } = await list();
  expect([await ids(), await ids({ before: next })]).toEqual([["c", "b"], ["a"]]);
  expect((await list({ before: next })).next).toBeUndefined();
  expect([await ids({ words: ["büro", "%"] }), await ids({ words: ["_"] })]).toEqual([["a"], []]);
  await sweep({ beyond: 1 });
  expect(await ids()).toEqual(["c"]);
});
