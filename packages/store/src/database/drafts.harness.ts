import { expect } from "vitest";

const RELEASED = [
  { state: "open", revision: 1 },
  { state: "open", revision: 2 },
  { state: "published", revision: 1, reviewer: "bob", version: 2 },
  { state: "rejected", revision: 2, reviewer: "alice" },
  { state: "rejected", revision: 2, reviewer: "bob" },
].map((fields, at) => ({
  id: `draft-${at}`,
  author: "alice",
  createdAt: at < 2 ? "2030" : "2031",
  ...fields,
}));

/** The table of drafts as the first release left it. */
export const RELEASED_DRAFTS = [
  "create table policy_drafts (id text primary key, created_at text not null, draft text not null)",
  ...RELEASED.map(
    (one) => `insert into policy_drafts values ('${one.id}', '${one.createdAt}', '${JSON.stringify(one)}')`,
  ),
].join(";");

/** What a store that began with those must list, on any database. */
export async function expectReleasedDrafts({ policies: { drafts } }) {
  const [alice, bob] = ["alice", "bob"].map((name) => ({ name, revision: 2 }));
  const numbers = async (found) => (await found).map(({ draft }) => Number(draft.id.slice(6)));
  expect(await Promise.all(RELEASED.map(async ({ id }) => (await drafts.find(id)).draft))).toEqual(RELEASED);
  expect(await numbers(drafts.current(alice, {}))).toEqual([1, 0]);
  expect(await drafts.tally(bob)).toEqual([{ author: "alice", status: "open" }]);
  expect(await numbers(drafts.earlier(bob, { author: "ALICE" }, 2))).toEqual([4, 3]);
  expect(await numbers(drafts.earlier(bob, {}, 9, RELEASED[3]))).toEqual([2, 0]);
  for (const [state, number] of Object.entries({ overtaken: 0, published: 2, withdrawn: 3, rejected: 4 }))
    expect(await numbers(drafts.earlier(bob, { state }, 9))).toEqual([number]);
  expect(await numbers(drafts.published(2, 2))).toEqual([2]);

  await drafts.markSeen("draft-0");
  await drafts.save({ ...RELEASED[1], state: "rejected", reviewer: "bob" });
  expect(await drafts.tally(alice)).toEqual([{ author: "alice", status: "rejected" }]);
}
