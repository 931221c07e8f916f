import { readdir } from "node:fs/promises";
import { expect, test, vi } from "vitest";
import { HostClient } from "../client/host-client.ts";
import { rawClient, useHost } from "../host.harness.ts";
import { startHost } from "../host.ts";
import { LaneBrowser } from "../browser/contexts/lane-browser.ts";

/** Only spares wait for their first page, so this sees each one that is made. */
const made = vi.spyOn(LaneBrowser.prototype, "firstPageRuns").mock.contexts as LaneBrowser[];
const world = useHost({ spares: 1 });
const arrived = (path) => world.receiver.journal({ kind: "request", path });

async function nextSpare(after?: LaneBrowser) {
  const ready = async () => made.at(-1) !== after && (await world.client.facts()).spares;
  await expect.poll(ready).toBe(1);
  return made.at(-1)!;
}

async function driveSpare(declaration = {}) {
  const spare = await nextSpare();
  const lane = await world.drive(declaration);
  const { defaultBrowserContextId } = await (
    await rawClient(lane.lease.cdpUrl)
  ).send("Target.getBrowserContexts");
  expect(defaultBrowserContextId).toBe(spare.mainContextId);
  return { ...lane, spare };
}

test("a spare reaches nothing, no lane can reach it, and one whose page dies is replaced", async () => {
  const lane = await driveSpare();
  const spare = await nextSpare(lane.spare);
  const [[targetId, session]] = spare.pageSessions;
  const { resource } = await session.send("Network.loadNetworkResource", {
    frameId: targetId,
    url: world.shop.url("/from-spare"),
    options: { disableCache: true, includeCredentials: false },
  });
  expect(resource.httpStatusCode).toBe(403);
  await lane.page.goto(world.shop.url("/from-lane"));
  expect([arrived("/from-spare").length, arrived("/from-lane").length]).toEqual([0, 1]);

  const client = await rawClient(lane.lease.cdpUrl);
  expect(JSON.stringify(await client.send("Target.getTargets"))).not.toContain(targetId);
  await expect(client.send("Target.attachToTarget", { targetId })).rejects.toThrow("UNAVAILABLE");

  await spare.root.send("Target.closeTarget", { targetId });
  await nextSpare(spare);
  await expect.poll(() => spare.contextIds.size).toBe(0);
});

test("a lane from a spare is under its own terms, and leaves nothing to the next", async () => {
  world.shop.route("/file", () => new Response("text", { headers: { "content-disposition": "attachment" } }));
  const download = async ({ page }) => {
    const begun = page.waitForEvent("download");
    await page.evaluate(() => void (location.href = "/file"));
    return (await begun).failure();
  };
  const post = ({ page }, path) =>
    page.evaluate((url) => fetch(url, { method: "POST" }).then((it) => it.status), path);

  const first = await driveSpare({ effects: "allow", downloads: true });
  await first.page.goto(world.shop.url("/"));
  await first.page.evaluate(() => (localStorage.mark = document.cookie = "mark=1"));
  expect([await post(first, "/first"), await download(first)]).toEqual([200, null]);
  expect(await readdir(first.downloadsDir)).toHaveLength(1);
  expect((await first.page.goto(world.other.url("/forbidden"))).status()).toBe(403);
  const record = await world.client.release(first.id, first.lease.epoch);
  expect(record.effects).toMatchObject([{ state: "answered" }]);
  const { browserContextIds } = await first.spare.root.send("Target.getBrowserContexts");
  expect(browserContextIds).not.toContain(first.spare.mainContextId);

  const second = await driveSpare();
  await second.page.goto(world.shop.url("/second"));
  expect(await second.page.evaluate(() => [localStorage.length, document.cookie])).toEqual([0, ""]);
  expect([await post(second, "/refused"), await download(second)]).toEqual([403, "canceled"]);
  await world.receiver.barrier();
  expect(arrived("/first")).toMatchObject([{ cookies: ["mark"] }]);
  expect(arrived("/second")).toMatchObject([{ cookies: [] }]);
  expect([...arrived("/refused"), ...world.receiver.journal({ site: "other", kind: "connection" })]).toEqual(
    [],
  );
});

test("spares come back after the browser crashes", async () => {
  const lost = await nextSpare();
  process.kill(lost.chromium.pid, "SIGKILL");
  expect((await nextSpare(lost)).chromium).not.toBe(lost.chromium);
  const { page } = await driveSpare();
  expect((await page.goto(world.shop.url("/"))).status()).toBe(200);
});

test("spares do not keep an idle host alive", async () => {
  const options = { stateDir: await world.folder(), spares: 1, idleMs: undefined as number | undefined };
  const host = await startHost(options);
  const client = new HostClient(host);
  const lane = await client.open({ name: "test", owner: "agent", allow: [world.shop.origin] });
  await expect.poll(async () => (await client.facts()).spares).toBe(1);
  // Set only now, so that a slow machine cannot let the host stop before it has a spare.
  options.idleMs = 1;
  await client.release(lane.id, lane.lease.epoch).catch(() => undefined);
  await expect(host.closed).resolves.toBeUndefined();
});
