import { expect, test, vi } from "vitest";
import { useHost } from "../host.harness.ts";
import { Doors } from "../network-door/doors.ts";
import { Lanes } from "../lane/lanes.ts";
import { onForm } from "./tools.harness.ts";

const ROUNDS = import.meta.env.MODE === "soak" ? 200 : 40;
const AT_ONCE = 4;
const world = useHost();

test(`${ROUNDS} rounds of opening and closing a page leave no page, session, listener or socket behind`, async () => {
  const [find, opened] = [vi.spyOn(Lanes.prototype, "find"), vi.spyOn(Doors.prototype, "open")];
  const { call, id, lease } = await onForm(world);
  const lane = find.mock.results.at(-1).value;
  find.mockRestore();
  const { browser, pages } = lane;
  const census = async () => ({
    targets: (await browser.root.send("Target.getTargets")).targetInfos.filter(({ type }) => type === "page")
      .length,
    sessions: browser.chromium.pipe.sessionCount,
    queues: pages.size,
    clients: lane.clients.count,
    listeners: browser.eventNames().reduce((sum, name) => sum + browser.listenerCount(name), 0),
    exitHooks: process.listenerCount("exit"),
  });
  const sockets = () => process.getActiveResourcesInfo().filter((kind) => /TCP|Pipe/.test(kind)).length;
  const doorPort = (await opened.mock.results.at(-1).value).port;
  const doorSockets = () =>
    process.report.getReport().libuv.filter(({ localEndpoint }) => localEndpoint?.port === doorPort).length;
  // Every round takes the page's queue and a session. Twenty of them also load over the network, and attach Playwright.
  const round = async (at) => {
    const whole = at % (ROUNDS / 20) === 0;
    const { page } = await call("preview", { url: whole ? world.shop.url("/form") : "about:blank" });
    expect(
      (await call(whole ? "click" : "ready", { page, ...(whole ? { selector: "#note" } : { timeoutMs: 1 }) }))
        .page,
    ).toBe(page);
    await call("close", { page });
  };
  const rounds = (count) =>
    Promise.all(
      Array.from({ length: AT_ONCE }, async (_, first) => {
        for (let at = first; at < count; at += AT_ONCE) await round(at);
      }),
    );

  await rounds(AT_ONCE);
  await expect.poll(() => lane.clients.count).toBe(1);
  const [before, socketsBefore] = [await census(), sockets()];
  await rounds(ROUNDS);
  await expect.poll(census, { timeout: 20_000 }).toEqual(before);
  // Pools keep a few connections open, and this process has both ends of most. One for each load would be more.
  await expect.poll(sockets).toBeLessThanOrEqual(socketsBefore + 3 * AT_ONCE);

  expect(doorSockets()).toBeGreaterThan(0);
  await world.client.release(id, lease.epoch);
  await expect
    .poll(census, { timeout: 20_000 })
    .toMatchObject({ targets: before.targets - 1, queues: 0, clients: 0 });
  await expect.poll(doorSockets, { timeout: 20_000 }).toBe(0);
}, 600_000);
