import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { bareFlags, startBareBrowser } from "../packages/fixtures/src/stage/bare-browser.ts";
import { useHost } from "../packages/host/src/host.harness.ts";
import { EXPECTED, playwrightDay, puppeteerDay, serveEverydaySite } from "./everyday.harness.ts";

const world = useHost();

test.each([
  ["Playwright", playwrightDay],
  ["Puppeteer", puppeteerDay],
])(
  "%s's everyday operations give the same results in a lane as on a bare browser",
  { timeout: 300_000 },
  async (_, day) => {
    const { shop, other, receiver } = world;
    serveEverydaySite(shop, other);
    const upload = join(await world.folder(), "note.txt");
    writeFileSync(upload, "an upload");
    const live = async (cdpUrl, downloadsDir) => {
      const after = receiver.journal().length;
      const results = await day({ cdpUrl, shop, other, upload, downloadsDir });
      const posts = receiver.journal({ kind: "request", method: "POST", after }).map(({ path }) => path);
      return { ...results, posts };
    };

    const bare = await startBareBrowser(bareFlags(false, receiver.spki));
    onTestFinished(() => bare.close());
    const lane = await world.lane({
      allow: [shop.origin, other.origin],
      effects: "allow",
      downloads: true,
      uploads: [join(upload, "..")],
      ttlMs: 600_000,
    });
    const onBare = await live(bare.cdpUrl, await world.folder());
    const inLane = await live(lane.lease.cdpUrl, lane.downloadsDir);

    // Two runs that failed alike would also be equal.
    expect(onBare).toMatchObject(EXPECTED);
    expect(inLane).toEqual(onBare);
    const { refusals } = await world.client.release(lane.id, lane.lease.epoch);
    expect(refusals).toEqual([]);
  },
);
