import { copyFile, mkdtemp, readFile, rm, stat, truncate, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AuditLog, openDevice, readAudit } from "@laneproof/store";
import Database from "libsql";
import { afterAll, expect, test } from "vitest";
import { withStoppedLedger } from "../host.ts";
import { openHostStore } from "./host-store.ts";
import { acceptStoreLoss } from "./store-loss.ts";

const root = await mkdtemp(join(tmpdir(), "laneproof-test-"));
afterAll(() => rm(root, { recursive: true }));

/** A folder that has given out epoch 7 and has an unknown effect, with a backup from before that effect. */
async function usedFolder() {
  const dir = await mkdtemp(join(root, "state-"));
  const [device, db, backup] = [await openDevice(dir), join(dir, "laneproof.db"), join(dir, "backup")];
  const using = async (work = (store) => store.lanes.highestEpoch()) => {
    const { store } = await openHostStore(dir, device, {});
    return work(store).finally(() => store.close());
  };
  await using((store) =>
    store.lanes.add({ lane: { id: "one" }, isolation: {} }, { kind: "vacant", epoch: 7 }),
  );
  await (
    await AuditLog.open(dir, device)
  ).append({ kind: "lane.holder", by: "operator", details: { epoch: 7 } });
  await copyFile(db, backup);
  await using((store) => store.effects.save([{ id: "effect", lane: "one", state: "unknown" }]));
  // This process keeps the old files open, as a host that has ended does not.
  const whole = await readFile(db);
  for (const suffix of ["", "-wal", "-shm"]) await rm(db + suffix, { force: true });
  await writeFile(db, whole);
  return { dir, device, db, backup, using, head: join(dir, "store.head") };
}

function run(path, text) {
  const database = new Database(path);
  database.exec(text);
  database.close();
}

test.each([
  ["deleted", ({ db }) => rm(db), "missing or empty"],
  ["emptied", ({ db }) => truncate(db), "missing or empty"],
  ["cut short", async ({ db }) => truncate(db, (await stat(db)).size / 2), "damaged or cut short"],
  ["put back to an older copy", ({ db, backup }) => copyFile(backup, db), "an older copy"],
  ["replaced by another folder's", async ({ db }) => copyFile((await usedFolder()).db, db), "other contents"],
  ["cleared of its effects", ({ db }) => run(db, "delete from effects"), "has lost rows"],
  ["cleared of its lanes", ({ db }) => run(db, "delete from lanes"), "highest epoch is 0, and was 7"],
  [
    "cleared of all",
    ({ db }) => run(db, "delete from effects; delete from lanes; delete from store_facts"),
    "missing or empty",
  ],
  [
    "overwritten along with its head",
    ({ db, head }) => Promise.all([db, head].map((path) => writeFile(path, "x".repeat(9000)))),
    "is damaged",
  ],
  ["deleted along with its head", ({ db, head }) => Promise.all([rm(db), rm(head)]), "missing or empty"],
])(
  "a store that was %s is refused until the loss is accepted, and no epoch falls",
  async (_how, harm, cause) => {
    const folder = await usedFolder();
    await harm(folder);
    for (const attempt of [
      () => folder.using(),
      () => withStoppedLedger(folder.dir, undefined, (calls) => calls.effects()),
    ])
      await expect(attempt()).rejects.toMatchObject({
        code: "STORE_FAILED",
        message: expect.stringMatching(new RegExp(`${cause}.*laneproof store accept`)),
      });
    expect(await acceptStoreLoss(folder.dir, {})).toMatchObject({ epoch: 7 });
    expect(await folder.using()).toBe(7);
    expect(await acceptStoreLoss(folder.dir, {})).toBeUndefined();
    const kinds = [];
    for await (const { entry } of readAudit(folder.dir, folder.device)) kinds.push(entry.kind);
    expect(kinds).toEqual(["device.created", "lane.holder", "store.loss-accepted"]);
  },
);

test("a whole store opens after a refusal, with no head, and after retention has emptied it", async () => {
  const { db, backup, head, using } = await usedFolder();
  await copyFile(db, backup);
  await rm(db);
  await expect(using()).rejects.toThrow("missing or empty");
  await copyFile(backup, db);
  expect(await using((store) => store.effects.open())).toMatchObject([{ state: "unknown" }]);
  await rm(head);
  await using(async (store) => {
    await store.effects.save([{ id: "effect", lane: "one", state: "applied" }]);
    await store.lanes.end({ lane: { id: "one" }, ended: { at: "" } }, 7);
    expect(await store.retention.dropLanes({ expiredThrough: 1, beyond: 1 })).toEqual(["one"]);
  });
  expect(await using()).toBe(7);
});
