import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { amend, signPolicy } from "@laneproof/core";
import { openSharedStore, openStore, signerOf, writePrivateFile } from "@laneproof/store";
import { HostClient, startHost } from "laneproof";
import { expect, onTestFinished, test, vi } from "vitest";
import { PolicyClient } from "../packages/host/src/client/policy-client.ts";
import { administer, EVERYTHING } from "../packages/host/src/policy/policy.harness.ts";
import { useDatabase } from "./hosts.harness.ts";
import { findPgBouncer, startPgBouncer } from "./pgbouncer.harness.ts";
import { laneproof } from "./prover.harness.ts";

const world = useDatabase();
const refusal = (call) =>
  call.then(
    () => undefined,
    (error) => error,
  );

async function pair(options = {}) {
  const database = await world.database();
  // Both at once, so that they also race to make the tables.
  const [a, b] = await Promise.all([world.host(database, options), world.host(database)]);
  return { database, a, b };
}

test("hosts share claims, slots, epochs and the ledger, and each names the host that has a lane", async () => {
  const { a, b, database } = await pair();
  const claims = [world.shop.url("/orders/7")];
  const first = await a.drive({
    slot: "work",
    account: "ada",
    claims,
    rules: [{ url: "/refund", effect: "approve" }],
  });
  const there = { code: "OTHER_HOST", message: expect.stringContaining(a.url), details: { host: a.url } };
  const holder = new HostClient({ url: b.url, token: first.lease.token });
  for (const call of [
    () => holder.renew(first.id, first.lease.epoch),
    () => holder.release(first.id, first.lease.epoch),
    () => holder.tool("pages"),
    () => b.client.handoff(first.id, { epoch: first.lease.epoch, to: "other" }),
    () => b.client.history(first.id),
    () => b.client.pages(first.id),
  ])
    expect(await refusal(call()), String(call)).toMatchObject(there);
  expect(await refusal(b.client.history("lane-\0"))).toMatchObject({ code: "UNAVAILABLE" });
  expect(await refusal(b.open({ slot: "work", account: "ada" }))).toMatchObject({
    code: "SLOT_BUSY",
    message: expect.stringContaining(`"agent" in ${first.id} on the host at ${a.url}`),
  });
  expect(await refusal(b.open({ claims: [world.shop.url("/orders")] }))).toMatchObject({
    code: "RECORD_CLAIMED",
  });
  const listed = await laneproof(["hosts", "--state", b.stateDir], world.root);
  expect(listed.stdout).toMatch(new RegExp(`${a.url} +device-\\w+ +work \\(agent\\)`));
  expect(listed.stdout).toContain(`${b.url} (this one)`);

  const second = await b.drive({ account: "ada" });
  expect(await second.post("/orders/7/pay")).toBe("RECORD_CLAIMED");
  const refund = first.post("/refund");
  await expect.poll(() => b.client.effects()).toMatchObject([{ state: "held" }]);
  const [held] = await b.client.effects();
  expect(await refusal(b.client.approve(held.id))).toMatchObject(there);
  await a.client.approve(held.id);
  expect(await refund).toBe(200);

  expect(await first.post("/error/pay")).toBe(503);
  expect(await second.post("/error/pay", "other text")).toBe("DUPLICATE_EFFECT");
  expect([world.arrivals("/orders/7/pay"), world.arrivals("/error/pay")]).toEqual([0, 1]);
  await b.client.reconcile((await b.client.effects(first.id)).at(-1).id, "not-applied");
  expect(await first.post("/error/pay")).toBe(503);
  expect((await a.client.effects(first.id)).map(({ state }) => state)).toEqual([
    "answered",
    "not-applied",
    "unknown",
  ]);
  const digests = await world.sql(`select open from effects where effect like '%"digest"%'`, database);
  expect(digests).toEqual([{ open: 1 }]);

  const waiting = b.open({ slot: "work", account: "ada", waitMs: 60_000 });
  await a.client.release(first.id, first.lease.epoch);
  expect((await waiting).lease.epoch).toBeGreaterThan(first.lease.epoch);
  expect((await b.client.record(first.id)).ended.reason).toBe("completed");
  expect(await second.post("/orders/7/pay")).toBe(200);

  // What a host leaves unknown outlives it, and any other can settle it.
  await a.close();
  expect(await b.client.hosts()).toMatchObject([{ self: true }]);
  expect(await second.post("/error/pay")).toBe("DUPLICATE_EFFECT");
  await b.client.reconcile((await b.client.effects())[0].id, "applied");
  expect(await b.client.effects()).toEqual([]);
});

test("of the same request or claim on two hosts at once, one passes", async () => {
  const { a, b } = await pair();
  const lanes = await Promise.all([a, b].map((host) => host.drive({ account: "ada" })));
  for (let round = 0; round < 8; round++) {
    const path = `/race/${round}`;
    const hold = world.receiver.hold({ path });
    const posts = lanes.map((lane) => lane.post(path));
    expect(await Promise.race(posts)).toBe("DUPLICATE_EFFECT");
    (await hold.arrived()).release();
    expect(await Promise.all(posts)).toContain(200);
    expect(world.arrivals(path)).toBe(1);
  }
  const opened = await Promise.all(
    [a, b].map((host) => refusal(host.open({ claims: [world.shop.url("/one")] }))),
  );
  expect(opened.filter(Boolean)).toMatchObject([{ code: "RECORD_CLAIMED" }]);
});

test("policy and actors are the store's, and a state folder never falls back on SQLite", async () => {
  const { a, b, database } = await pair();
  const admin = await administer(a);
  const terms = { ...EVERYTHING, allow: [world.shop.origin] };
  await admin.publish(terms, { ada: terms });
  const leaked = await admin.as("alice").invite("ada");
  const { credential } = await admin.pair("ada", b);
  expect(await refusal(new PolicyClient(a).pair(leaked.code))).toMatchObject({ code: "UNAUTHENTICATED" });
  await new HostClient({ url: a.url, token: credential }).facts();
  const ada = new HostClient({ url: b.url, token: credential });
  const lane = await ada.open({ name: "test", allow: [world.shop.origin] });
  expect(lane.lease.holder).toBe("ada");
  expect(await refusal(b.open({ allow: ["https://other.example"] }))).toMatchObject({
    code: "ORIGIN_DENIED",
  });

  const onB = new PolicyClient({ url: b.url, token: admin.tokens.alice });
  expect(await refusal(onB.end("ada", "revoke"))).toMatchObject({ code: "OTHER_HOST" });
  const { device } = await new PolicyClient(a).status();
  const status = await laneproof(["policy", "status", "--state", b.stateDir], b.stateDir);
  expect(status.stdout).toContain(`administered on ${device}`);
  await admin.as("alice").end("ada", "revoke");
  // Nobody calls that host meanwhile, so it has to notice by itself.
  await expect.poll(() => a.client.record(lane.id).then(({ ended }) => ended.reason, String)).toBe("revoked");
  expect(await refusal(ada.open({ name: "test", allow: [] }))).toMatchObject({ code: "UNAUTHENTICATED" });

  await b.close();
  expect(readFileSync(join(b.stateDir, "store.json"), "utf8")).not.toContain(world.postgres.password);
  expect(await refusal(startHost({ stateDir: b.stateDir }))).toMatchObject({ code: "STORE_FAILED" });
  vi.stubEnv("LANEPROOF_STORE_PASSWORD", world.postgres.password);
  onTestFinished(() => vi.unstubAllEnvs());
  const again = await startHost({ stateDir: b.stateDir, storeTtlMs: 120_000 });
  expect((await new PolicyClient(again).status().finally(() => again.close())).policy.version).toBe(3);
  expect(existsSync(join(b.stateDir, "laneproof.db"))).toBe(false);

  const elsewhere = world.host(await world.database(), { stateDir: b.stateDir });
  expect((await refusal(elsewhere)).message).toContain("has other contents");
  expect((await refusal(world.host(database, { storeSecret: "another" }))).message).toContain(
    "LANEPROOF_STORE_SECRET",
  );
});

test("a host that is cut off in mid-turn sends nothing, blocks nobody, and ends its lanes when it is back", async () => {
  const { a, b } = await pair({ storeTtlMs: 8000 });
  const claims = [world.shop.url("/cut")];
  const old = await a.drive({ slot: "work", claims });
  const waiting = refusal(a.open({ slot: "work", waitMs: 240_000 }));
  await expect.poll(() => a.client.slots()).toMatchObject([{ waiting: 1 }]);
  const slow = world.receiver.hold({ path: "/slow" });
  old.post("/slow").catch(() => undefined);
  const save = await slow.arrived();
  const shutOut = once(old.browser, "disconnected");
  // Its turn has the ledger's lock by then.
  const cut = a.relay.cut(/insert into "effects"/);
  const seen = old.post("/cut/save").catch(() => "disconnected");
  await cut;
  save.release();
  await shutOut;
  expect(await seen).not.toBe(200);
  expect(await refusal(a.client.renew(old.id, old.lease.epoch))).toMatchObject({ code: "STORE_FAILED" });
  expect(await (await fetch(`${a.url}/healthz`)).json()).toMatchObject({ store: "down" });

  const heir = await b.drive({ slot: "work", claims, waitMs: 60_000 });
  await expect
    .poll(() => b.client.record(old.id).then(({ ended }) => ended.reason, String))
    .toBe("host-lost");
  a.relay.mend();
  await expect.poll(() => a.news.at(-1)).toContain("the doors are open");
  expect([await a.client.lanes(), await waiting]).toMatchObject([[], { code: "SLOT_BUSY" }]);
  expect(await refusal(a.open({ slot: "work" }))).toMatchObject({ code: "SLOT_BUSY" });
  expect(world.arrivals("/cut/save")).toBe(0);
  await expect
    .poll(() => b.client.effects(old.id))
    .toMatchObject([{ state: "answered", unheard: true }, { state: "not-sent" }]);
  expect(await heir.post("/cut/save")).toBe(200);
  await expect.poll(() => existsSync(join(a.stateDir, "records", `${old.id}.json`))).toBe(true);
});

test("leases expire by the database's clock, however wrong the host's is", async () => {
  const database = await world.database();
  const databaseNow = async () =>
    Number((await world.sql("select extract(epoch from now()) * 1000 as ms"))[0].ms);
  const real = Date.now;
  const skew = vi.spyOn(Date, "now").mockImplementation(() => real() - 1_800_000);
  onTestFinished(() => skew.mockRestore());
  const host = await world.host(database);
  const { lease } = await host.open({ ttlMs: 600_000 });
  expect(Math.abs(lease.expiresAt - (await databaseNow()) - 600_000)).toBeLessThan(300_000);

  const short = await host.open({ ttlMs: 1000 });
  skew.mockImplementation(() => real() - 7_200_000);
  await expect.poll(async () => (await host.client.history(short.id)).lane.state).toBe("expired");
});

test.each([
  ["mysql://user:hunter2@127.0.0.1/lanes", 2, "postgres://USER@HOST"],
  ["postgres://localhost:1#hunter2@127.0.0.1/lanes", 2, "percent-encoded"],
  ["postgres://localhost:/hunter2@127.0.0.1/lanes", 2, "percent-encoded"],
  ["a wrong password", 1, "password authentication failed"],
])("serve --store with %s says what to do, and repeats no password", async (store, code, message) => {
  const url = store.includes("://")
    ? store
    : world.postgres.url().replace(world.postgres.password, "hunter2");
  const ended = await laneproof(["serve", "--state", await world.folder(), "--store", url], world.root);
  expect(ended).toMatchObject({ code, stderr: expect.stringContaining(message) });
  expect(ended.stderr).not.toContain("hunter2");
});

test("a retired policy key does not come back through a host that still follows it", async () => {
  const [database, folder] = [await world.database(), await world.folder()];
  const change = { kind: "signing" };
  const first = amend(
    undefined,
    { change, policy: { format: "laneproof/policy/v1", baseline: { allow: [] } } },
    0,
  );
  const second = amend(first, { change }, 0);
  const [retired, current] = ["retired", "current"].map((name) => {
    const { privateKey, publicKey } = generateKeyPairSync("ed25519");
    const source = join(folder, name);
    const offer = (edition) => writePrivateFile(source, signPolicy(edition, signerOf(privateKey)).bundle);
    return {
      offer,
      policy: { source, publicKey: publicKey.export({ type: "spki", format: "pem" }), everyMs: 20 },
    };
  });
  await Promise.all([retired.offer(first), current.offer(second)]);
  const behind = await world.host(database, { policy: retired.policy });
  await world.host(database, { policy: current.policy });
  await retired.offer(amend(second, { change }, 0));
  await expect
    .poll(async () => (await new PolicyClient(behind).status()).policy)
    .toMatchObject({ version: 2, problem: { message: expect.stringContaining("new policy key") } });
});

test("a folder that leaves SQLite keeps its epochs, and one with a policy there cannot leave", async () => {
  const [used, stateDir] = [await world.folder(), await world.folder()];
  const local = await openStore(join(used, "laneproof.db"));
  await local.lanes.add({ lane: { id: "old" }, isolation: { slot: "work" } }, { kind: "vacant", epoch: 50 });
  await local.close();
  const joined = await world.host(await world.database(), { stateDir: used });
  expect((await joined.open()).lease.epoch).toBe(51);

  const alone = await startHost({ stateDir });
  await administer(alone).finally(() => alone.close());
  expect((await refusal(world.host("postgres", { stateDir }))).message).toContain("has a policy of its own");
});

test("whatever a database's defaults are, turns at the ledger wait for each other and are synced", async () => {
  const database = await world.database();
  const defaults = [
    "default_transaction_isolation = serializable",
    "synchronous_commit = off",
    "lock_timeout = 1",
    "extra_float_digits = -10",
  ];
  await world.sql(defaults.map((setting) => `alter database ${database} set ${setting}`).join(";"));
  const url = new URL(world.postgres.url(database));
  const stores = await Promise.all(
    ["a", "b"].map((home) => openSharedStore(url, { home, timeoutMs: 60_000 })),
  );
  onTestFinished(() => Promise.all(stores.map((store) => store.close())));
  await world.sql(
    "alter table effects add sync text default current_setting('synchronous_commit')",
    database,
  );
  for (const store of stores) await store.hosts.join("device", 60_000);
  const turns = Array.from({ length: 20 }, (_, at) =>
    stores[at % 2].ledgerTransaction((turn) =>
      turn.save([{ id: `effect-${at}`, lane: "lane", state: "unknown" }]),
    ),
  );
  await Promise.all(turns);
  expect(
    await world.sql("select sync, count(distinct revision)::int from effects group by sync", database),
  ).toEqual([{ sync: "on", count: 20 }]);
});

test("with the default settings, a transaction outlasts a stall of three seconds", async () => {
  const database = await world.database();
  const host = await world.host(database, { storeTtlMs: undefined });
  const setting = "current_setting('idle_in_transaction_session_timeout')::interval";
  await world.sql(`alter table effects add idle interval default ${setting}`, database);
  expect(await (await host.drive()).post("/stall")).toBe(200);
  expect(await world.sql("select idle >= '5 s' as lasts from effects", database)).toEqual([{ lasts: true }]);
});

// In CI, a missing PgBouncer is a failure.
test.runIf(findPgBouncer() ?? process.env.LANEPROOF_TEST_ALL)(
  "a host works through PgBouncer in session mode, and refuses transaction mode",
  async () => {
    const database = await world.database();
    const through = await startPgBouncer(findPgBouncer(), world.postgres, database);
    expect(await refusal(world.host(database, { store: through("transaction") }))).toMatchObject({
      code: "INVALID",
      message: expect.stringContaining("pool_mode = session"),
    });
    const host = await world.host(database, { store: through("session") });
    const lane = await host.drive();
    expect([await lane.post("/error/pooled"), await lane.post("/error/pooled")]).toEqual([
      503,
      "DUPLICATE_EFFECT",
    ]);
    expect(await world.sql("select open from effects where open = 1", database)).toHaveLength(1);
    await host.close();
  },
);

test("a database that is put back or made anew stops a running host and the next, until the loss is accepted", async () => {
  const database = await world.database();
  const host = await world.host(database);
  const { stateDir } = host;
  const lane = await host.drive();
  await lane.post("/error/lost");
  await world.sql("delete from effects; update store_facts set revision = 0", database);
  expect([await lane.post("/error/lost", "again"), world.arrivals("/error/lost")]).toEqual([
    "STORE_FAILED",
    1,
  ]);
  await host.close();
  const store = world.postgres.url(database);
  expect((await refusal(startHost({ stateDir, store }))).message).toContain("an older copy");

  await world.sql("drop schema public cascade; create schema public", database);
  expect((await refusal(startHost({ stateDir, store }))).message).toContain("laneproof store accept");
  expect(await world.sql("select from pg_tables where schemaname = 'public'", database)).toEqual([]);
  const accepted = await laneproof(["store", "accept", "--state", stateDir, "--store", store], world.root);
  expect(accepted).toMatchObject({ code: 0, stdout: expect.stringContaining("block no repeat") });
  expect((await (await world.host(database, { stateDir })).open()).lease.epoch).toBe(lane.lease.epoch + 1);
});
