import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { HostClient, startHost } from "laneproof";
import Database from "libsql";
import { afterAll, beforeAll, expect, test } from "vitest";
import { PolicyClient } from "../packages/host/src/client/policy-client.ts";
import { connect } from "../packages/host/src/host.harness.ts";

// What a host of commit b8505ec left when it was killed: its files, but for browser profiles and locks, and its store as SQL.
// The actor ada had released the lane "ended", on the slot "work", after a POST that got a 200 and one that got a 503.
// Her lane "killed" had a POST in flight. The device's key is all zeros. Never make it again: users have folders like this one.
const { credentials, files, sql } = JSON.parse(
  fs.readFileSync(new URL("earlier-state.harness.json", import.meta.url), "utf8"),
);
const [ENDED, KILLED] = ["lane-60b0232e1820a2af", "lane-e174fd75488ba918"];
const SHOP = "http://shop.test";

const stateDir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "laneproof-test-")));
const located = (text) => text.replaceAll("$STATE", () => JSON.stringify(stateDir).slice(1, -1));
const posted = [];
// The stored effects name an origin, so the shop is the host's upstream proxy, whose port may be any.
const shop = createServer((request, response) => {
  if (request.method === "POST") posted.push(request.url);
  response.writeHead(200, { "content-type": "text/html" }).end();
});
let host;
const as = (name) => new HostClient({ url: host.url, token: credentials[name] ?? host.token });
const open = (more = {}) =>
  as("ada").open({ name: "later", owner: "ada", allow: [SHOP], ttlMs: 600_000, ...more });

function restore() {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(stateDir, name)), { recursive: true });
    const content = name.endsWith(".enc") ? Buffer.from(text, "base64") : located(text);
    fs.writeFileSync(join(stateDir, name), content, { mode: 0o600 });
  }
  const database = new Database(join(stateDir, "laneproof.db"));
  database.exec(`begin; ${located(sql.join(";"))}; commit`);
  database.close();
}

beforeAll(async () => {
  restore();
  await once(shop.listen(0, "127.0.0.1"), "listening");
  const env = { HTTP_PROXY: `http://127.0.0.1:${shop.address().port}` };
  host = await startHost({ stateDir, env, retention: { days: 100_000, auditDays: 100_000 } });
});
afterAll(async () => {
  await host?.close();
  shop.close();
  fs.rmSync(stateDir, { recursive: true, force: true });
});

test("a state folder from commit b8505ec keeps its records, and its unfinished lane gets one", async () => {
  expect(await as("operator").record(ENDED)).toEqual(JSON.parse(located(files[`records/${ENDED}.json`])));
  expect(JSON.parse(fs.readFileSync(join(stateDir, "records", `${KILLED}.json`), "utf8"))).toMatchObject({
    ended: { reason: "crashed" },
    effects: [{ url: `${SHOP}/ship`, state: "unknown" }],
  });
  await expect(as("lease").renew(KILLED, 1)).rejects.toMatchObject({ code: "LEASE_EXPIRED" });
});

test("its lanes are listed as ended, and have timelines", async () => {
  const { lanes } = await as("operator").endedLanes();
  expect(lanes.map(({ ending }) => ending)).toEqual(["Its browser or host crashed", "Completed"]);
  const { entries } = await as("operator").timeline(ENDED);
  expect(entries.map(({ kind }) => kind)).toEqual(["control", "effects", "effects", "control"]);
});

test("it keeps its policy, drafts and audit log", async () => {
  const alice = new PolicyClient({ url: host.url, token: credentials.alice });
  expect(await alice.edition()).toMatchObject({ version: 2, actors: [{ name: "ada", generation: 1 }] });
  expect((await alice.drafts()).map(({ state }) => state)).toEqual(["open", "published"]);
  const [published] = await alice.drafts({ state: "published", author: "alice" });
  expect(published).toMatchObject({
    unseen: false,
    outcome: { by: "alice", version: 2, at: expect.any(String) },
  });
  expect(await alice.history(undefined, { person: "bob" })).toMatchObject([
    { version: 2, publisher: "alice" },
  ]);
  const entries = await alice.audit();
  expect(entries[0]).toMatchObject({ position: 1, kind: "device.created" });
  expect(entries.length).toBeGreaterThanOrEqual(JSON.parse(files["audit.head"]).count);
});

test("it keeps its slot's binding and its actor's collection, and epochs go on rising", async () => {
  await expect(open({ slot: "work", account: "lee" })).rejects.toMatchObject({ code: "BINDING_MISMATCH" });
  const { id, lease } = await open({ slot: "work" });
  expect(lease.epoch).toBeGreaterThan(1);
  const { collections } = await new HostClient({ url: host.url, token: lease.token }).tool("sessions_list");
  expect(collections).toMatchObject([{ name: "Shopping", tabs: [{ url: `${SHOP}/cart` }] }]);
  await as("ada").release(id, lease.epoch);
});

test("its effects in doubt block their repeats until they are reconciled", async () => {
  const { page } = await connect((await open({ account: "kim", effects: "allow" })).lease);
  await page.goto(`${SHOP}/cart`);
  const post = (path) =>
    page.evaluate(async (to) => {
      const answer = await fetch(to, { method: "POST", body: "n=1" });
      await answer.text();
      return answer.headers.get("laneproof-code") ?? answer.status;
    }, path);
  expect([await post("/pay"), await post("/ship"), await post("/note")]).toEqual([
    "DUPLICATE_EFFECT",
    "DUPLICATE_EFFECT",
    200,
  ]);
  const [{ id }] = await as("carol").effects(KILLED);
  await as("carol").reconcile(id, "not-applied");
  expect(await post("/ship")).toBe(200);
  expect(posted).toEqual([`${SHOP}/note`, `${SHOP}/ship`]);
});
