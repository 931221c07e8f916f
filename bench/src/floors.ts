// The bare browser behind a relay that does nothing, in a process of its own. No door in Node can cost less.
import { fork } from "node:child_process";
import { once } from "node:events";
import { chromium } from "@playwright/test";
import type { Rig } from "./rig.ts";
import type { Tab } from "./served-host.ts";

/** A page whose client's commands pass the relay. */
export async function visitWithRelayedCommands(rig: Rig, url: string): Promise<Tab> {
  const { cdpUrl } = await rig.bare();
  const browser = await chromium.connectOverCDP(await relayTo(rig, cdpUrl));
  const page = await browser.newPage({ viewport: null });
  await page.goto(url);
  return { page, close: () => browser.close() };
}

/** A page whose requests pass the relay. Its origin is the relay's. */
export async function visitWithRelayedRequests(rig: Rig, url: string): Promise<Tab> {
  const { browser } = await rig.bare();
  const page = await browser.newPage({ viewport: null, ignoreHTTPSErrors: true });
  await page.goto(await relayTo(rig, url));
  return { page, close: () => page.close() };
}

async function relayTo(rig: Rig, url: string): Promise<string> {
  const child = fork(new URL("empty-relay.js", import.meta.url), [url, rig.receiver.ca]);
  rig.own({ close: async () => child.kill() });
  const [port]: unknown[] = await Promise.race([once(child, "message"), once(child, "exit").then(() => [])]);
  if (typeof port !== "number") throw new Error("The relay did not start.");
  return Object.assign(new URL(url), { host: `127.0.0.1:${port}` }).href;
}
