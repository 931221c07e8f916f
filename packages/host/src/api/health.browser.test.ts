import { readFile } from "node:fs/promises";
import { join } from "node:path";
import Database from "libsql";
import { expect, test, vi } from "vitest";
import { SharedBrowser } from "../browser/shared-browser.ts";
import { useHost } from "../host.harness.ts";

const running = vi.spyOn(SharedBrowser.prototype, "running");
const world = useHost();
const UP = [200, { browser: "up", store: "up" }];

async function health() {
  const response = await fetch(`${world.host.url}/healthz`);
  return [response.status, await response.json()];
}

const browserPid = async () => (await running.mock.contexts[0].running()).pid;

test("anybody is told whether the store can be read, and nothing else", async () => {
  await expect.poll(health).toEqual(UP);
  const database = new Database(join(world.stateDir, "laneproof.db"));
  database.exec("PRAGMA busy_timeout = 5000; alter table lanes rename to mislaid");
  const without = await health();
  database.exec("alter table mislaid rename to lanes");
  database.close();
  expect(without).toMatchObject([503, { store: "down" }]);
  await expect.poll(health).toEqual(UP);
});

test.skipIf(process.platform === "win32")("a browser that is there and does not answer is down", async () => {
  const pid = await browserPid();
  process.kill(pid, "SIGSTOP");
  const stopped = await health().finally(() => process.kill(pid, "SIGCONT"));
  expect(stopped).toEqual([503, { browser: "down", store: "up" }]);
  await expect.poll(health).toEqual(UP);
});

test("a crashed browser's lanes end with records, what had left is unknown, and asking brings a new browser", async () => {
  const [busy, idle] = [await world.drive({ effects: "allow" }), await world.lane()];
  await busy.page.goto(world.shop.url("/"));
  const hold = world.receiver.hold({ path: "/save" });
  await busy.page.evaluate(() => void fetch("/save", { method: "POST" }));
  await hold.arrived();

  const crashed = await browserPid();
  process.kill(crashed, "SIGKILL");
  await expect.poll(() => world.client.lanes()).toEqual([]);
  for (const [{ id }, effects] of [
    [busy, [{ state: "unknown" }]],
    [idle, []],
  ]) {
    const record = await world.client.record(id);
    expect(record).toMatchObject({ ended: { reason: "crashed" }, effects });
    expect(JSON.parse(await readFile(record.recordFile, "utf8"))).toEqual(record);
  }

  await expect.poll(health).toEqual(UP);
  expect(await browserPid()).not.toBe(crashed);
  const { page } = await world.drive();
  expect((await page.goto(world.shop.url("/"))).status()).toBe(200);
});
