import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { CdpSession } from "../browser/pipe.ts";
import { advanceClock, connect, rawClient, useHost } from "../host.harness.ts";
import { Uploads } from "../browser/files/uploads.ts";

const TTL_MS = 600_000;
const world = useHost();
const impatient = useHost({ graceMs: 1 });
const arrived = (path) => world.receiver.journal({ kind: "request", path }).length;
const evaluate = (page, expression) => page.send("Runtime.evaluate", { expression, awaitPromise: true });

afterEach(() => void vi.restoreAllMocks());

test("an expired lease shuts both doors, until the operator hands the lane on", async () => {
  const lane = await world.drive({ effects: "allow", ttlMs: TTL_MS });
  await lane.page.goto(world.shop.url("/"));
  const hold = world.receiver.hold({ path: "/cue" });
  await lane.page.evaluate(() => {
    const go = () => Promise.all([fetch("/read"), fetch("/write", { method: "POST" })]);
    window.answers = fetch("/cue").then(go, go);
  });
  const cue = await hold.arrived();

  advanceClock(TTL_MS);
  await expect(lane.page.evaluate(() => fetch("/command"))).rejects.toThrow();
  cue.release();
  await expect(connect(lane.lease)).rejects.toThrow("LEASE_EXPIRED");
  await expect(world.client.renew(lane.id, lane.lease.epoch)).rejects.toMatchObject({
    code: "LEASE_EXPIRED",
  });
  await expect.poll(() => world.client.effects(lane.id)).toMatchObject([{ state: "denied" }]);
  await expect
    .poll(async () => (await world.client.history(lane.id)).events)
    .toContainEqual(expect.objectContaining({ door: "network", code: "LEASE_EXPIRED" }));
  expect(await world.client.lanes()).toMatchObject([{ state: "expired" }]);
  await world.receiver.barrier();
  expect(["/command", "/read", "/write"].map(arrived)).toEqual([0, 0, 0]);

  const { lease } = await world.client.handoff(lane.id, { epoch: lane.lease.epoch, to: "next" });
  const { page } = await connect(lease);
  expect(await page.evaluate(async () => (await fetch("/write", { method: "POST" })).status)).toBe(200);
});

test("an expired lane that nobody takes is released after the grace period", async () => {
  const lane = await impatient.lane({ ttlMs: TTL_MS });
  advanceClock(TTL_MS);
  await expect(connect(lane.lease)).rejects.toThrow("LEASE_EXPIRED");
  await expect.poll(() => impatient.client.lanes()).toEqual([]);
  expect((await impatient.client.record(lane.id)).ended).toMatchObject({
    reason: "expired",
    cleanup: "complete",
  });
});

test.each([
  ["is dispatched if control stays", [], 1],
  ["is never dispatched once control has gone away and come back", ["person", "agent"], 0],
])("a command that has been checked, and waits on the disk, %s", async (_what, holders, files) => {
  const folder = await world.folder();
  const file = join(folder, "note.txt");
  await writeFile(file, "note");
  world.shop.page("/upload", "<input type=file>");
  const lane = await world.drive({ uploads: [folder] });
  await lane.page.goto(world.shop.url("/upload"));
  const { cdpUrl } = await world.client.pass(lane.id, "agent");
  const page = await (await rawClient(cdpUrl)).page();
  const { objectId } = (await evaluate(page, "document.querySelector('input')")).result;

  let answerDisk;
  const disk = new Promise((resolve) => (answerDisk = () => resolve(file)));
  const asked = vi.spyOn(Uploads.prototype, "resolve").mockReturnValue(disk);
  const relayed = vi.spyOn(CdpSession.prototype, "relay");
  const done = page.send("DOM.setFileInputFiles", { objectId, files: [file] });
  await expect.poll(() => asked.mock.calls).toHaveLength(1);
  let { epoch } = lane.lease;
  for (const to of holders)
    ({ epoch } = (await world.client.handoff(lane.id, { epoch, to, pages: "keep" })).lease);
  answerDisk();
  if (holders.length === 0) await done;

  const back = await (await rawClient(cdpUrl)).page();
  expect((await evaluate(back, "document.querySelector('input').files.length")).result.value).toBe(files);
  expect(relayed.mock.calls.filter(([{ method }]) => method === "DOM.setFileInputFiles")).toHaveLength(files);
});

test("a handoff that keeps pages drops what the old holder installed through CDP", async () => {
  world.shop.route(
    "/echo",
    ({ headers }) => new Response(`${headers.get("x-planted")} ${headers.get("user-agent") === "planted"}`),
  );
  world.shop.route("/intercepted", () => new Response("served"));
  const lane = await world.drive();
  await lane.page.goto(world.shop.url("/"));
  const page = await (await rawClient(lane.lease.cdpUrl)).page();
  for (const domain of ["Page", "Runtime", "Network"]) await page.send(`${domain}.enable`);
  await page.send("Page.addScriptToEvaluateOnNewDocument", { source: "window.planted = true" });
  await page.send("Runtime.addBinding", { name: "binding" });
  await page.send("Network.setExtraHTTPHeaders", { headers: { "x-planted": "yes" } });
  await page.send("Emulation.setUserAgentOverride", { userAgent: "planted" });
  await page.send("Network.setBlockedURLs", { urls: ["*/blocked"] });
  await page.send("Fetch.enable", { patterns: [{ urlPattern: "*/intercepted" }] });
  const look = async (at) => {
    await at.reload();
    return at.evaluate(async () => [
      typeof window.planted,
      typeof window.binding,
      await (await fetch("/echo")).text(),
      await fetch("/blocked").then(
        ({ ok }) => ok,
        () => false,
      ),
    ]);
  };
  expect(await look(lane.page)).toEqual(["boolean", "function", "yes true", false]);

  const { lease } = await world.client.handoff(lane.id, {
    epoch: lane.lease.epoch,
    to: "next",
    pages: "keep",
  });
  const next = await connect(lease);
  expect(await look(next.page)).toEqual(["undefined", "undefined", "null false", true]);
  expect(await next.page.evaluate(async () => (await fetch("/intercepted")).text())).toBe("served");
});
