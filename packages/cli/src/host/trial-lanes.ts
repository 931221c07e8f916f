import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { rm } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { LaneproofError } from "@laneproof/core";
import { HostClient, isRunning, removeUnsharedSlot } from "@laneproof/host";
import { type LaneOnHost, openOnHost, runningHost } from "./find-host.ts";

const IDLE_MS = 500;
const STOP_MS = 30_000;
const POLL_MS = 50;

/** For each of the two, the browser that loaded its page, or why none did. */
export type LaneTrials = Record<"lane" | "slot", PromiseSettledResult<string>>;

/**
 * Opens a lane and a new slot as `run` would, on the state folder's host or on one that it starts, and loads a page
 * through each. Then it removes the slot and the records, and waits for a host that it started to stop.
 */
export async function trialLanes(stateDir: string): Promise<LaneTrials> {
  const name = `doctor-${randomBytes(8).toString("hex")}`;
  const evidence = join(stateDir, name);
  const arrived = new Set<string | undefined>();
  const server = createServer(({ url }, response) => {
    arrived.add(url);
    response.setHeader("content-type", "text/html").end(`<title>${name}</title>`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const hadHost = (await runningHost(stateDir)) !== undefined;
  const wanted = { stateDir, ca: [], headed: false, idleMs: IDLE_MS, quiet: true };
  const open = (slot?: string): Promise<LaneOnHost> =>
    openOnHost(wanted, { name, owner: "laneproof doctor", allow: [origin], evidence, slot });

  const load = async (opening: Promise<LaneOnHost>, path: string): Promise<string> => {
    const { client, lane } = await opening;
    const url = new URL(lane.lease.cdpUrl.replace(/^ws/, "http")).origin;
    const [page] = await Promise.allSettled([
      new HostClient({ url, token: lane.lease.token }).tool("navigate", { url: `${origin}${path}` }),
    ]);
    const { provider } = await client.release(lane.id, lane.lease.epoch, "completed");
    if (page.status === "rejected") throw page.reason;
    if (arrived.has(path) && page.value.title === name) return provider.browser;
    throw new LaneproofError(
      "BROWSER_FAILED",
      `It opened, but did not show a page from ${origin} (status ${page.value.status ?? "none"}). Look at chrome://policy, and for a firewall that blocks loopback.`,
    );
  };

  try {
    // The lane stays open meanwhile, so that both are on one host.
    const first = open();
    const [opened] = await Promise.allSettled([first]);
    const hasHost = opened.status === "fulfilled" || (await runningHost(stateDir)) !== undefined;
    const second = hasHost ? open(name) : first;
    await Promise.allSettled([second]);
    const [lane, slot] = await Promise.allSettled([load(first, "/lane"), load(second, "/slot")]);
    return { lane, slot };
  } finally {
    server.close().closeAllConnections();
    await removeUnsharedSlot(stateDir, name);
    await rm(evidence, { recursive: true, force: true });
    if (!hadHost) await untilHostStops(stateDir);
  }
}

/** A host on which somebody else has opened a lane meanwhile is theirs. */
async function untilHostStops(stateDir: string): Promise<void> {
  const host = await runningHost(stateDir);
  if (host === undefined) return;
  for (const deadline = performance.now() + STOP_MS; performance.now() < deadline; await pause(POLL_MS)) {
    if (!isRunning(host.facts.pid)) return;
    const lanes = await host
      .requireAlive()
      .then(() => host.client.lanes())
      .catch(() => []);
    if (lanes.length > 0) return;
  }
}
