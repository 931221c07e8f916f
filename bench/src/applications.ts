import { randomBytes } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import {
  type Application,
  freePort,
  gitea,
  Programs,
  type RunningApplication,
  whyNotInstalled,
  wordpress,
} from "@laneproof/fixtures";
import type { Page } from "@playwright/test";
import { startDelayRelay } from "./delay-relay.ts";
import { atMost, type Comparison, confirm, interleave, type Measure, timed } from "./measure.ts";
import type { Rig } from "./rig.ts";

const ROUND_TRIP_MS = 40;
/** For what a page still asks for and does once it has loaded. That must not fall on the next side. */
const BETWEEN_MS = 150;

interface View {
  readonly what: string;
  readonly path: string;
  /** One element that only a signed-in user's page has. */
  readonly shows: string;
}

export const dashboard: Measure = measureOf(wordpress, {
  what: "WordPress's dashboard",
  path: "/wp-admin/",
  shows: "#dashboard_right_now",
});

export const issueList: Measure = measureOf(gitea, {
  what: "Gitea's issue list",
  path: "/ada/demo/issues",
  shows: "#issue-list",
});

function measureOf(application: Application, view: View): Measure {
  return {
    name: application.name,
    whyLeftOut: () => whyNotInstalled(application.needs),
    run: async (rig) => [
      ...(await compare(rig, application, view, 0)),
      ...(await compare(rig, application, view, ROUND_TRIP_MS)),
    ],
  };
}

async function compare(rig: Rig, application: Application, view: View, delay: number): Promise<Comparison[]> {
  const { origin, running } = await start(rig, application, delay);
  const terms = { effects: "allow" as const, presets: [application.name] };
  const lane = await (await rig.host()).visit(origin, terms);
  const bare = await (await rig.bare()).visit(origin);
  for (const { page } of [lane, bare]) await running.signIn(page, origin);
  await rig.settle();

  const side = (page: Page): (() => Promise<number>) => {
    let failed = 0;
    page.on("response", (response) => (failed += Number(response.status() >= 400)));
    page.on("requestfailed", (request) => {
      // Leaving a page aborts what it still has under way.
      if (request.failure()?.errorText !== "net::ERR_ABORTED") failed++;
    });
    return async () => {
      const ms = await timed(() => page.goto(`${origin}${view.path}`));
      await pause(BETWEEN_MS + 2 * delay);
      const shown = await page.evaluate(`document.querySelectorAll(${JSON.stringify(view.shows)}).length`);
      confirm(`element like ${view.shows}`, shown, 1);
      confirm("failed requests", failed, 0);
      return ms;
    };
  };
  const sides = { ours: side(lane.page), peer: side(bare.page) };
  const cached = await interleave(rig.rounds(3, 12), sides);
  for (const { page } of [lane, bare]) await switchCacheOff(page);
  const uncached = await interleave(rig.rounds(1, 6), sides);
  await rig.clear();

  const what = `${view.what}, ${delay === 0 ? "on loopback" : `${delay} ms away`}`;
  const row = { what, unit: "ms", target: atMost(1.05) } as const;
  return [
    { ...row, beside: "no guard", ...cached },
    { ...row, beside: "the same, with no cache on either side", ...uncached },
  ];
}

/** An application is told its origin as it starts, so each delay has its own. It lasts until the rig is cleared. */
async function start(
  rig: Rig,
  application: Application,
  delay: number,
): Promise<{ origin: string; running: RunningApplication }> {
  const [folder, port] = [await rig.folder(), await freePort()];
  const programs = new Programs(folder);
  rig.own({ close: () => programs.stop() });
  const front = delay === 0 ? port : rig.own(await startDelayRelay(port, delay)).port;
  const origin = `http://127.0.0.1:${front}`;
  const password = `Pw-${randomBytes(12).toString("hex")}`;
  return { origin, running: await application.start({ folder, port, origin, password, programs }) };
}

async function switchCacheOff(page: Page): Promise<void> {
  const session = await page.context().newCDPSession(page);
  await session.send("Network.enable");
  await session.send("Network.setCacheDisabled", { cacheDisabled: true });
}
