import { afterEach, expect, test, vi } from "vitest";
import { HostClient } from "../client/host-client.ts";
import { rawClient, useHost } from "../host.harness.ts";

const TTL_MS = 600_000;
// With no grace, a lane that survives an expiry does so for its supervisor alone.
const world = useHost({ graceMs: 1 });
const evaluate = async (page, expression) =>
  (await page.send("Runtime.evaluate", { expression, awaitPromise: true })).result.value;
const statusOf = async (id) => (await world.client.history(id)).lane;

afterEach(() => void vi.restoreAllMocks());

function sleepPastLeases() {
  const now = Date.now.bind(Date);
  vi.spyOn(Date, "now").mockImplementation(() => now() + TTL_MS);
}

async function keptLane(declaration = {}) {
  const lane = await world.lane({ effects: "allow", ...declaration });
  const process = new AbortController();
  const tie = world.client.keep(lane.id, "agent", process.signal);
  const { cdpUrl } = await world.client.pass(lane.id, "agent");
  const cdp = await rawClient(cdpUrl);
  const page = await cdp.page();
  await page.goto(world.shop.url("/"));
  return { ...lane, cdpUrl, cdp, page, die: () => (process.abort(), tie) };
}

test("after a sleep, a kept lane carries on under a new epoch, with its page and its open connection", async () => {
  const { id, lease, page } = await keptLane();
  await evaluate(page, "window.draft = 'half-filled'");
  sleepPastLeases();
  const saved = evaluate(page, "fetch('/save', { method: 'POST' }).then(({ status }) => draft + status)");
  await expect.poll(() => statusOf(id)).toMatchObject({ state: "expired", clients: 1 });
  await world.receiver.barrier();
  expect(world.receiver.journal({ path: "/save" })).toEqual([]);

  expect(await world.client.resume(id, lease.epoch)).toMatchObject({ state: "held", epoch: lease.epoch + 1 });
  expect(await saved).toBe("half-filled200");
  expect(await world.client.effects(id)).toMatchObject([{ epoch: lease.epoch + 1, state: "answered" }]);
  await expect(rawClient(lease.cdpUrl)).rejects.toThrow("409");
});

test("a lane that somebody else had during the sleep is not resumed, and the waiting command never runs", async () => {
  const { id, lease, page, cdp } = await keptLane();
  sleepPastLeases();
  void evaluate(page, "fetch('/late')");
  await expect.poll(() => statusOf(id)).toMatchObject({ state: "expired" });
  await world.client.handoff(id, { epoch: lease.epoch, to: "ada", pages: "keep" });
  await expect(world.client.resume(id, lease.epoch)).rejects.toMatchObject({ code: "STALE_EPOCH" });
  expect((await cdp.closed).reason).toContain("STALE_EPOCH");
  await world.receiver.barrier();
  expect(world.receiver.journal({ path: "/late" })).toEqual([]);
});

test("a dead supervisor frees its slot, leaves what was in flight in doubt, and ends no lane that another has", async () => {
  const [dead, taken] = await Promise.all([keptLane({ slot: "work" }), keptLane()]);
  await world.client.handoff(taken.id, { epoch: taken.lease.epoch, to: "ada", pages: "keep" });
  const hold = world.receiver.hold({ path: "/pay" }, "before-answer");
  await evaluate(dead.page, "void fetch('/pay', { method: 'POST' })");
  const held = await hold.arrived();
  await taken.die();
  await dead.die();
  // A round trip, so that the host has seen both connections close.
  await world.client.lanes();

  await world.lane({ slot: "work", effects: "allow" });
  expect(await world.client.record(dead.id)).toMatchObject({
    ended: { reason: "failed" },
    effects: [{ state: "unknown" }],
    checks: [{ name: "supervisor-alive", result: "broken" }],
  });
  expect(await statusOf(taken.id)).toMatchObject({ state: "held", holder: "ada" });
  held.cut();
});

test("a lease's own token cannot resume it", async () => {
  const { id, lease } = await world.lane();
  const holder = new HostClient({ url: world.host.url, token: lease.token });
  await expect(holder.resume(id, lease.epoch)).rejects.toMatchObject({ code: "SCOPE_DENIED" });
});
