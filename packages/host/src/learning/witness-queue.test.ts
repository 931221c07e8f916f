import { expect, test } from "vitest";
import { WitnessQueue } from "./witness-queue.ts";

const NEVER = 1e9;

function world(timeouts = {}) {
  const state = { data: 0, fails: false };
  const queue = new WitnessQueue(async () => (state.fails ? undefined : String(state.data)), {
    ms: { fetch: NEVER, page: NEVER, write: NEVER },
    againMs: 1,
    freshMs: -1,
    lateMs: NEVER,
    ...timeouts,
  });
  const add = (role, work: () => unknown = () => undefined) => {
    const watched = { role, action: String(work), data: "unclear", send: () => Promise.resolve(work()) };
    queue.add(watched);
    return watched;
  };
  return { state, queue, add, write: () => state.data++ };
}

test("of requests that come at once, a change belongs to the one that made it", async () => {
  const { queue, add, write } = world();
  const all = [
    add("write"),
    add("write", () => Promise.resolve().then(write)),
    add("write"),
    add("page", write),
  ];
  await queue.close();
  expect(all.map(({ data }) => data)).toEqual(["unchanged", "changed", "unchanged", "changed"]);
  expect(queue.drifts).toBe(0);
});

test("fetches that share a turn are all unclear if the data changes", async () => {
  const { queue, add, write } = world();
  const all = [add("fetch"), add("fetch", write)];
  await queue.close();
  expect(all.map(({ data }) => data)).toEqual(["unclear", "unclear"]);
});

test("a request that is never answered holds nothing up, and is not taken for a read", async () => {
  const { queue, add, write } = world({ ms: { fetch: NEVER, page: NEVER, write: 1 } });
  const all = [add("write", () => new Promise(() => undefined)), add("write", write), add("page", write)];
  await queue.close();
  expect(all.map(({ data }) => data)).toEqual(["unclear", "changed", "unclear"]);
});

test("a write that shows only after its answer is not taken for a read", async () => {
  const { queue, add, write } = world();
  const queued = add("write");
  await expect.poll(() => queued.data).toBe("unchanged");
  write();
  await queue.close();
  expect([queued.data, queue.drifts]).toEqual(["unclear", 1]);
});

test("a witness that fails says nothing of the request before it", async () => {
  const { queue, add, state } = world();
  const all = [
    add("write", () => (state.fails = true)),
    add("write", () => (state.fails = false)),
    add("write"),
  ];
  await queue.close();
  expect(all.map(({ data }) => data)).toEqual(["unclear", "unclear", "unchanged"]);
});
