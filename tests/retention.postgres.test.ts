import { existsSync } from "node:fs";
import { openSharedStore } from "@laneproof/store";
import { expect, onTestFinished, test } from "vitest";
import { expectReleasedDrafts, RELEASED_DRAFTS } from "../packages/store/src/database/drafts.harness.ts";
import { useDatabase } from "./hosts.harness.ts";

const world = useDatabase();

test("retention on PostgreSQL keeps the lane of an unknown effect, and the highest epoch", async () => {
  const store = await openSharedStore(new URL(world.postgres.url(await world.database())), {
    home: "home",
    timeoutMs: 60_000,
  });
  onTestFinished(() => store.close());
  for (const [id, state, epoch] of [
    ["old", "unknown", 1],
    ["middle", "answered", 9],
    ["new", "answered", 2],
  ]) {
    await store.lanes.add({ lane: { id }, isolation: { slot: "work" } }, { kind: "vacant", epoch });
    await store.effects.save([{ id: `effect-${id}`, lane: id, state, changedAt: 0 }]);
    await store.lanes.end({ lane: { id }, ended: { at: id === "new" ? "2031" : "2030" } }, epoch);
  }
  const surplus = { expiredThrough: 0, beyond: 1 };
  await Promise.all([store.retention.dropLanes(surplus), store.retention.dropLanes(surplus)]);
  await store.retention.dropStrayEffects(1);
  expect(new Set(await store.lanes.ids())).toEqual(new Set(["old", "new"]));
  expect(await store.effects.open()).toMatchObject([{ id: "effect-old" }]);
  expect(await store.lanes.highestEpoch("work")).toBe(9);
});

test("hosts that sweep one database together keep the unknown effect, and each removes its own files", async () => {
  const database = await world.database();
  const hosts = await Promise.all([0, 1].map(() => world.host(database, { retention: { lanes: 1 } })));
  const unsure = await hosts[0].drive();
  await unsure.post("/error/kept");
  await hosts[0].client.release(unsure.id, unsure.lease.epoch);
  const ended = [];
  for (let round = 0; round < 3; round++) {
    const lives = hosts.map(async ({ open, client }) => {
      const lane = await open();
      return client.release(lane.id, lane.lease.epoch);
    });
    ended.push(...(await Promise.all(lives)));
  }
  await expect.poll(() => world.sql("select id from lanes", database)).toHaveLength(2);
  await expect.poll(() => ended.slice(0, 2).some(({ recordFile }) => existsSync(recordFile))).toBe(false);
  expect(await hosts[1].client.effects()).toMatchObject([{ lane: unsure.id, state: "unknown" }]);
  expect(await world.sql("select epoch from epoch_marks", database)).toEqual([{ epoch: unsure.lease.epoch }]);
  expect(hosts.flatMap(({ news }) => news)).toEqual([]);
});

test("a host that was given no retention does not drop what another was told to keep", async () => {
  const database = await world.database();
  const told = await world.host(database, { retention: { days: 365 } });
  const [old, recent] = [await told.open(), await told.open()];
  for (const { id, lease } of [old, recent]) await told.client.release(id, lease.epoch);
  await told.close();
  // The first lane ended 400 days ago, and the second 40.
  const [day, now] = [86_400_000, Date.now()];
  const marks = [
    { through: 1, ranMs: 0 },
    { through: 2, ranMs: 360 * day },
  ];
  const ages = {
    format: "laneproof/ages/v1",
    ranMs: 400 * day,
    read: now,
    since: now,
    formerOffset: 0,
    marks,
  };
  await world.sql(
    `update store_notes set note = '${JSON.stringify(ages)}' where name = 'lane-ages'`,
    database,
  );

  await world.host(database);
  await expect.poll(() => world.sql("select id from lanes", database)).toEqual([{ id: recent.id }]);
});

test("on PostgreSQL too, the drafts of the first release stay whole, and can be filtered and paged", async () => {
  const database = await world.database();
  await world.sql(RELEASED_DRAFTS, database);
  const store = await openSharedStore(new URL(world.postgres.url(database)), {
    home: "home",
    timeoutMs: 60_000,
  });
  await expectReleasedDrafts(store).finally(() => store.close());
});

test("on PostgreSQL too, lanes that ended before the upgrade are listed, searched and paged", async () => {
  const database = await world.database();
  const open = () =>
    openSharedStore(new URL(world.postgres.url(database)), { home: "home", timeoutMs: 60_000 });
  const file = async ({ lanes }, id, name, at) => {
    await lanes.add({ lane: { id }, isolation: {} }, { kind: "vacant", epoch: 1 });
    await lanes.saveBrowsing([{ laneId: id, from: 3, events: [{ kind: "page" }], keptFrom: 3 }]);
    await lanes.end({ lane: { id, name }, ended: { at } }, 1);
  };
  const earlier = await open();
  await file(earlier, "a", "Ärger 100%", "2030");
  await file(earlier, "b", "a_b! c\\d", "2030");
  await earlier.close();
  await world.sql(
    "drop table ended_lanes, lane_browsing; delete from kysely_migration where name >= '0008'",
    database,
  );

  const store = await open();
  onTestFinished(() => store.close());
  await file(store, "c", "1000", "2031");
  const page = (query) => store.lanes.ended({ words: [], limit: 2, ...query });
  const ids = async (query) => (await page(query)).lanes.map(({ id }) => id).join();
  expect([await ids(), await ids({ before: (await page()).next })]).toEqual(["c,b", "a"]);
  const found = await Promise.all(["ärger", "100%", "_", "!", "\\"].map((word) => ids({ words: [word] })));
  expect(found).toEqual(["a", "a", "b", "b", "b"]);
  expect(await store.lanes.story({ lane: { id: "c" } })).toMatchObject({ leftOut: { browsing: 3 } });
});
