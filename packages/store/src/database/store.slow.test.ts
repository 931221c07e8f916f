import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync } from "node:fs";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "libsql";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { Kysely, Migrator, sql } from "kysely";
import { isNoSpace, NoSpaceRetry } from "../disk/no-space.ts";
import { tryLock } from "../drivers/lock.ts";
import { sqliteDialect } from "../drivers/sqlite.ts";
import * as firstMigration from "../schema/0001-lanes.ts";
import { openStore } from "./store.ts";

const root = await mkdtemp(join(tmpdir(), "laneproof-test-"));
afterAll(() => rm(root, { recursive: true }));

test("leases and their epochs are there after a restart", async () => {
  const path = join(root, "leases.db");
  const first = await openStore(path);
  const lease = {
    kind: "held",
    epoch: 17,
    holder: "a'; drop table lanes; --",
    tokenDigest: "digest",
    expiresAt: 5,
  };
  await first.lanes.add(
    { lane: { id: "one" }, isolation: { kind: "slot", slot: "work" } },
    { kind: "vacant", epoch: 17 },
  );
  await first.lanes.saveLease("one", lease);
  await first.close();

  const second = await openStore(path);
  expect(await second.lanes.unfinished()).toMatchObject([{ lease }]);
  expect(await second.lanes.findLease("digest")).toMatchObject({ laneId: "one", epoch: 17 });
  expect(
    await Promise.all([undefined, "work", "other"].map((slot) => second.lanes.highestEpoch(slot))),
  ).toEqual([17, 17, 0]);
  await second.close();
});

test("a file that is no store, or a newer one, is refused and left as it is", async () => {
  const damaged = join(root, "damaged.db");
  await writeFile(damaged, "not a database, but somebody's notes".repeat(100));
  await expect(openStore(damaged)).rejects.toThrow("Restore it from a backup");
  expect(await readFile(damaged, "utf8")).toBe("not a database, but somebody's notes".repeat(100));

  const newer = join(root, "newer.db");
  await (await openStore(newer)).close();
  const database = new Database(newer);
  database.exec("insert into kysely_migration values ('9999-future', '2099-01-01')");
  database.close();
  await expect(openStore(newer)).rejects.toThrow("a newer laneproof");
});

/** The files as a kill would leave them before each statement of a first start. */
async function killedFirstStarts(name, rewrite = (text) => text) {
  const [path, copies] = [join(root, name), []];
  const { prepare } = Object.getOwnPropertyDescriptors(Database.prototype);
  const watching = vi.spyOn(Database.prototype, "prepare").mockImplementation(function (text) {
    const copy = `${path}-${copies.length}`;
    for (const suffix of ["", "-wal"])
      if (existsSync(path + suffix)) copyFileSync(path + suffix, copy + suffix);
    copies.push(copy);
    return prepare.value.call(this, rewrite(text));
  });
  await (await openStore(path).finally(() => watching.mockRestore())).close();
  return copies;
}

function schemaOf(path) {
  const database = new Database(path);
  const rows = database
    .prepare("select sql from sqlite_master where tbl_name not like 'kysely%' order by name")
    .all([]);
  database.close();
  return JSON.stringify(rows);
}

test("a kill at any statement of the migrations leaves none of them or all", async () => {
  const copies = await killedFirstStarts("whole.db");
  expect(copies.length).toBeGreaterThan(40);
  expect(new Set(copies.map(schemaOf))).toEqual(new Set(["[]", schemaOf(join(root, "whole.db"))]));
});

test("a store that was left with half of any migration opens, and is then like any other", async () => {
  const withoutTransaction = (text) => (/^(begin|commit)$/.test(text) ? "select 1" : text);
  const copies = await killedFirstStarts("half.db", withoutTransaction);
  expect(new Set(copies.map(schemaOf)).size).toBeGreaterThan(25);
  for (const copy of copies) {
    await (await openStore(copy)).close();
    expect(schemaOf(copy)).toBe(schemaOf(join(root, "half.db")));
    const database = new Database(copy);
    expect(database.prepare("select id from store_facts").all([])).toHaveLength(1);
    database.close();
  }
});

test("a store from before the first release is refused and left as it is", async () => {
  const path = join(root, "unreleased.db");
  const db = new Kysely({ dialect: sqliteDialect(path) });
  const provider = { getMigrations: async () => ({ "0001-lanes": firstMigration }) };
  await new Migrator({ db, provider }).migrateToLatest();
  await sql`insert into lanes values ('ended', null, '{}', 1, '{}', '{}')`.execute(db);
  await db.destroy();
  const before = schemaOf(path);
  await expect(openStore(path)).rejects.toThrow("from before the first release");
  expect(schemaOf(path)).toBe(before);
});

test("SQLite is told to sync all the way to the disk, which on macOS takes fullfsync", async () => {
  const db = new Kysely({ dialect: sqliteDialect(join(root, "sync.db")) });
  onTestFinished(() => db.destroy());
  const pragma = async (name) => (await sql.raw(`pragma ${name}`).execute(db)).rows[0][name];
  expect(await Promise.all(["synchronous", "fullfsync", "checkpoint_fullfsync"].map(pragma))).toEqual([
    2, 1, 1,
  ]);
});

test("a transaction that finds no room says so, and is repeated if room comes at once", async () => {
  const db = new Kysely({ dialect: sqliteDialect(join(root, "full.db")) });
  onTestFinished(() => db.destroy());
  await sql`create table notes (text)`.execute(db);
  await sql`pragma max_page_count = 3`.execute(db);
  const write = () =>
    db.transaction().execute((tx) => sql`insert into notes values (zeroblob(100000))`.execute(tx));
  const failure = await write().catch((error) => error);
  expect([failure.code, failure.message, isNoSpace(failure)]).toEqual([
    "STORE_FAILED",
    expect.stringContaining("disk is full"),
    true,
  ]);
  await new NoSpaceRetry().write(() => write().finally(() => sql`pragma max_page_count = 1000`.execute(db)));
  expect((await sql`select count(*) as n from notes`.execute(db)).rows).toEqual([{ n: 1 }]);
});

test("a lock has one owner across processes, and is free once that owner is killed", async () => {
  const path = join(root, "one.lock");
  const source = `const { tryLock } = await import("@laneproof/store"); globalThis.lock = tryLock(process.argv[1]); console.log(); process.stdin.resume()`;
  const owner = spawn(process.execPath, ["--input-type=module", "--eval", source, path], {
    cwd: import.meta.dirname,
  });
  await once(owner.stdout, "data");
  expect(tryLock(path)).toBeUndefined();
  owner.kill("SIGKILL");
  await once(owner, "exit");
  const lock = tryLock(path);
  expect(tryLock(path)).toBeUndefined();
  lock.release();
  tryLock(path).release();
});

test("a process that keeps asking about a free lock keeps nobody from taking it", async () => {
  const path = join(root, "asked.lock");
  tryLock(path).release();
  const source = `const { isLocked } = await import("@laneproof/store"); console.log(); (function ask() { isLocked(process.argv[1]); setImmediate(ask); })()`;
  const asker = spawn(process.execPath, ["--input-type=module", "--eval", source, path], {
    cwd: import.meta.dirname,
  });
  onTestFinished(() => (asker.kill("SIGKILL"), once(asker, "exit")));
  await once(asker.stdout, "data");
  for (let round = 0; round < 300; round++) {
    const lock = tryLock(path);
    expect(lock).toBeDefined();
    lock.release();
  }
});

test("after a write has failed on another program's lock, the next one is really on disk", async () => {
  const path = join(root, "busy.db");
  const store = await openStore(path);
  const other = new Database(path);
  other.exec("begin immediate");
  await expect(store.lanes.add({ lane: { id: "one" }, isolation: {} }, { epoch: 1 })).rejects.toThrow(
    "locked",
  );
  other.exec("commit");
  await store.effects.save([{ id: "effect", lane: "one", state: "in-flight" }]);
  expect(other.prepare("select id from effects").all([])).toEqual([{ id: "effect" }]);
  await store.lanes.saveLease("one", { kind: "vacant", epoch: 2 });
  other.close();
  await store.close();
});
