import { randomUUID } from "node:crypto";
import { alreadyGone, within } from "../../runtime/deadline.ts";
import { BARRIER_DOMAIN } from "./door-check.ts";
import type { LaneBrowser } from "./lane-browser.ts";

const MOST_ROUNDS = 50;
const ROUND_MS = 5000;

/**
 * The browser sends `fetchLater` and keep-alive requests for a document that has already gone. This sends marker requests
 * behind them, until two in a row reach the network door with no other request arriving meanwhile. `arrivals` counts those
 * others. False if that never happens.
 */
export async function drain(browser: LaneBrowser, arrivals: () => number): Promise<boolean> {
  const borrowed = browser.pageSessions.size === 0 ? await browser.newPage() : undefined;
  let alone = 0;
  for (let round = 0; alone < 2 && round < MOST_ROUNDS; round++) {
    const before = arrivals();
    const reached = await within(ROUND_MS, sendMarker(browser).catch(alreadyGone));
    if (reached === "late") break;
    alone = reached === true && arrivals() === before ? alone + 1 : 0;
  }
  if (borrowed !== undefined) await browser.root.send("Target.closeTarget", { targetId: borrowed });
  return alone === 2;
}

async function sendMarker(browser: LaneBrowser): Promise<boolean> {
  const [frameId, session] = [...browser.pageSessions].at(-1) ?? [];
  const options = { disableCache: true, includeCredentials: false };
  // A new host name needs a new tunnel and TLS handshake, so the marker is no faster than any earlier request.
  const answer = await session?.send("Network.loadNetworkResource", {
    frameId,
    url: `https://${randomUUID()}.${BARRIER_DOMAIN}/`,
    options,
  });
  return answer?.resource.httpStatusCode === 403;
}
