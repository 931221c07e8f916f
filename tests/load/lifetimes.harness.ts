import { once } from "node:events";
import { HostClient } from "@laneproof/host";
import { chromium } from "playwright-core";
import { expect } from "vitest";

const AT_ONCE = 3;

/** What a lane does after its page has loaded and saved. Lanes take these in turn. Each may give the lease that it ends with. */
const ENDINGS = {
  "its client hangs up": ({ browser }) => browser.close(),
  "its client stays": () => undefined,
  "it is refused": ({ page, elsewhere }) =>
    page.evaluate((url) => fetch(url).then(() => undefined), elsewhere.url("/")),
  "a socket and a worker stay": ({ page, site }) =>
    page.evaluate(async (url) => {
      self.worker = new Worker("data:text/javascript,setInterval(() => {}, 1000)");
      await new Promise((done) => ((self.socket = new WebSocket(url)).onopen = done));
    }, site.socketUrl("/")),
  "a window and a context stay": async ({ page, browser }) => {
    await Promise.all([once(page, "popup"), page.evaluate(() => void open("/popup"))]);
    await browser.newContext();
  },
  "it is handed on": async ({ host, lane }) => {
    await host.client.pass(lane.id, "next");
    return (await host.client.handoff(lane.id, { epoch: lane.lease.epoch, to: "next" })).lease;
  },
  "it renews": async ({ host, lane }) => (await host.client.renew(lane.id, lane.lease.epoch)).lease,
  "it uses tools": async ({ host, lane, site }) => {
    const holder = new HostClient({ url: host.url, token: lane.lease.token });
    await holder.tool("navigate", { url: site.url("/") });
    await holder.tool("snapshot");
  },
};

export const KINDS_OF_LIFETIME = Object.keys(ENDINGS).length;

/** Gives a function that lives `count` more lane lifetimes on the host, and checks that each one's effect arrived once. */
export async function lifetimes(host) {
  const { client, receiver } = host;
  const [site, elsewhere] = [await receiver.site("shop"), await receiver.site("elsewhere")];
  let begun = 0;

  async function live(number) {
    const declaration = {
      name: `lane${number}`,
      owner: "agent",
      allow: [site.origin],
      effects: "allow",
      ttlMs: 600_000,
    };
    const lane = await client.open(declaration);
    const browser = await chromium.connectOverCDP(lane.lease.cdpUrl, { timeout: 0 });
    const [page] = browser.contexts()[0].pages();
    await page.goto(site.url("/"), { timeout: 0 });
    await page.evaluate(async (body) => {
      localStorage.setItem("draft", body);
      await fetch("/save", { method: "POST", body });
    }, String(number).repeat(1000));
    const ending = Object.values(ENDINGS)[number % KINDS_OF_LIFETIME];
    const { epoch } = (await ending({ host, lane, browser, page, site, elsewhere })) ?? lane.lease;
    expect((await client.release(lane.id, epoch)).ended.cleanup).toBe("complete");
    await browser.close();
  }

  return async (count) => {
    const until = begun + count;
    const worker = async () => {
      while (begun < until) await live(begun++);
    };
    await Promise.all(Array.from({ length: AT_ONCE }, worker));
    expect(receiver.journal({ site: "shop", kind: "applied", path: "/save" })).toHaveLength(until);
  };
}
