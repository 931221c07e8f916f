import { expect, onTestFinished, test, vi } from "vitest";
import { CdpSession } from "../browser/pipe.ts";
import { useHost } from "../host.harness.ts";
import { Lanes } from "../lane/lanes.ts";

const world = useHost();

test.skipIf(process.platform === "win32").each(["open", "closed"])(
  "a slot keeps what its %s page has just put in localStorage, though the process that writes it lags at release",
  async (slot) => {
    const [opened, sent] = [vi.spyOn(Lanes.prototype, "open"), vi.spyOn(CdpSession.prototype, "send")];
    onTestFinished(() => vi.restoreAllMocks());
    const first = await world.drive({ slot });
    await first.page.goto(world.shop.url("/"));
    await first.page.evaluate(() => localStorage.setItem("token", "kept"));

    const { root } = (await opened.mock.results[0].value).lane.browser;
    const { processInfo } = await root.send("SystemInfo.getProcessInfo");
    const { id: writer } = processInfo.find(({ type }) => type.includes("StorageService"));
    process.kill(writer, "SIGSTOP");
    if (slot === "closed") await first.page.close();
    const released = world.client.release(first.id, first.lease.epoch);
    await expect
      .poll(() => sent.mock.calls.map(([method]) => method))
      .toContain("Storage.clearDataForOrigin");
    process.kill(writer, "SIGCONT");
    await released;

    const second = await world.drive({ slot });
    await second.page.goto(world.shop.url("/"));
    expect(await second.page.evaluate(() => localStorage.getItem("token"))).toBe("kept");
  },
);
