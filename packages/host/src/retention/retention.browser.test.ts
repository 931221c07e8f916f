import { existsSync } from "node:fs";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findDevice, readAudit } from "@laneproof/store";
import { expect, onTestFinished, test, vi } from "vitest";
import { HostClient } from "../client/host-client.ts";
import { useHost } from "../host.harness.ts";
import { startHost } from "../host.ts";
import { keptRetention } from "./settings.ts";

const world = useHost({ retention: { lanes: 2, auditEntries: 3 } });
const records = async () => (await readdir(join(world.stateDir, "records"))).toSorted();
const filesOf = (...lanes) => lanes.map(({ id }) => `${id}.json`).toSorted();
const release = (lane) => world.client.release(lane.id, lane.lease.epoch).then(() => lane);
const withScreenshot = async () => {
  const lane = await world.drive();
  world.shop.page("/pictured", "<p>Ready");
  await lane.page.goto(world.shop.url("/pictured"));
  expect(await world.client.ready(lane.id, { screenshot: true, timeoutMs: 60_000 })).toHaveProperty(
    "screenshot.file",
  );
  return lane;
};
const isKept = ({ id }) =>
  world.client.record(id).then(
    () => true,
    ({ code }) => code !== "UNAVAILABLE",
  );

test("old lanes go by count and by age, but never an unknown effect, an epoch, a download or evidence", async () => {
  const unsure = await world.drive({ effects: "allow" });
  await unsure.page.goto(world.shop.url("/"));
  world.shop.route("/pay", () => new Response("", { status: 500 }));
  await unsure.page.evaluate(() => fetch("/pay", { method: "POST" }).then(({ status }) => status));
  await release(unsure);

  const named = await world.lane({ evidence: join(world.stateDir, "records") });
  const download = join(named.downloadsDir, "invoice.pdf");
  await writeFile(download, "mine");
  const { lease } = await world.client.handoff(named.id, {
    epoch: named.lease.epoch,
    to: "next",
    pages: "keep",
  });
  await release({ ...named, lease });
  const plain = [await release(await withScreenshot())];
  for (let count = 0; count < 2; count++) plain.push(await release(await world.lane()));

  await expect.poll(records).toEqual(filesOf(unsure, named, plain[1], plain[2]));
  expect(await Promise.all([unsure, named, ...plain].map(isKept))).toEqual([true, false, false, true, true]);

  const now = Date.now.bind(Date);
  const clock = vi.spyOn(Date, "now");
  onTestFinished(() => clock.mockRestore());
  const restart = async (days) => {
    await world.host.close();
    clock.mockImplementation(() => now() + days * 86_400_000);
    world.host = await startHost({ stateDir: world.stateDir });
    world.client = new HostClient(world.host);
  };
  // One start with a wrong clock drops nothing, and delays nothing for good.
  for (const days of [500, 2, 4, 35]) await restart(days);
  expect(await records()).toEqual(filesOf(unsure, named, plain[1], plain[2]));
  await restart(37);
  await expect.poll(records).toEqual(filesOf(unsure, named));
  expect(await world.client.effects(unsure.id)).toMatchObject([{ state: "unknown" }]);
  expect(existsSync(download)).toBe(true);
  expect((await world.lane()).lease.epoch).toBeGreaterThan(lease.epoch);

  await world.host.close();
  world.client = { lanes: () => [] };
  const kept = [];
  for await (const { entry } of readAudit(world.stateDir, await findDevice(world.stateDir))) kept.push(entry);
  expect(kept.length).toBeLessThan(kept.at(-1).position);
});

test("a folder remembers each figure that it is given, and a bad one is refused", async () => {
  const dir = await world.folder();
  await keptRetention(dir, { days: 400 });
  await keptRetention(dir, { days: undefined, lanes: 7 });
  for (const bad of [{ days: 0 }, { lanes: 1.5 }, { day: 3 }])
    await expect(keptRetention(dir, bad)).rejects.toMatchObject({ code: "INVALID" });
  expect(await keptRetention(dir)).toEqual({ days: 400, lanes: 7 });

  const file = join(dir, "retention.json");
  await writeFile(file, (await readFile(file, "utf8")).replace("v1", "v2"));
  await expect(keptRetention(dir)).rejects.toThrow("retention.json cannot be read");
});
