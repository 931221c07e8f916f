import { randomUUID } from "node:crypto";
import { alreadyGone, within } from "../../runtime/deadline.ts";
import { BARRIER_DOMAIN } from "./knock.ts";
import type { LaneBrowser } from "./lane-browser.ts";

const MOST_ROUNDS = 50;
const ROUND_MS = 5000;

/**
 * The browser sends `fetchLater` and keep-alive requests for a document that has already gone. This sends requests
 * of the host's own after them, until two in a row have reached the network door alone. `arrivals` counts the
 * others that the door has seen. False if that never happens.
 */
export async function drain(browser: LaneBrowser, arrivals: () => number): Promise<boolean> {
  const borrowed = browser.pageSessions.size === 0 ? await browser.newPage() : undefined;
  let alone = 0;
  for (let round = 0; alone < 2 && round < MOST_ROUNDS; round++) {
    const before = arrivals();
    const reached = await within(ROUND_MS, knock(browser).catch(alreadyGone));
    if (reached === "late") break;
    alone = reached === true && arrivals() === before ? alone + 1 : 0;
  }
  if (borrowed !== undefined) await browser.root.send("Target.closeTarget", { targetId: borrowed });
  return alone === 2;
}

async function knock(browser: LaneBrowser): Promise<boolean> {
  const [frameId, session] = [...browser.pageSessions].at(-1) ?? [];
  const options = { disableCache: true, includeCredentials: false };
  // A new name each time needs a new tunnel and handshake, which is the longest that an earlier request can need.
  const answer = await session?.send("Network.loadNetworkResource", {
    frameId,
    url: `https://${randomUUID()}.${BARRIER_DOMAIN}/`,
    options,
  });
  return answer?.resource.httpStatusCode === 403;
}
