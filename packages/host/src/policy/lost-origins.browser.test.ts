import { expect, test } from "vitest";
import { callHost } from "../client/call-host.ts";
import { connect, useHost } from "../host.harness.ts";
import { administer, EVERYTHING } from "./policy.harness.ts";

const world = useHost();

test("an origin that policy takes away, or a narrower holder lacks, leaves no page and nothing in the cache", async () => {
  const { shop, other } = world;
  const headers = { "content-type": "text/html", "cache-control": "max-age=600" };
  other.route("/cached", () => new Response("private", { headers }));
  const admin = await administer(world.host);
  const [wide, narrow] = [[shop.origin, other.origin], [shop.origin]].map((allow) => ({
    ...EVERYTHING,
    allow,
  }));
  await admin.publish(wide, { bea: narrow });
  const showBoth = async () => {
    const lane = await world.drive({ allow: wide.allow });
    await lane.page.goto(shop.url("/"));
    const second = await lane.context.newPage();
    await second.goto(other.url("/cached"));
    return { ...lane, second };
  };

  const handed = await showBoth();
  const { lease } = await world.client.handoff(handed.id, {
    epoch: handed.lease.epoch,
    to: "bea",
    pages: "keep",
  });
  for (const page of (await connect(lease)).context.pages()) {
    expect(await page.content()).not.toContain("private");
    expect((await page.goto(other.url("/cached"))).status()).toBe(403);
  }

  // A person has the baseline, and is told beforehand that bea cannot keep these pages.
  const ofLane = (call, body) => callHost(world.host, `/v1/lanes/${handed.id}/${call}`, body);
  const { epoch } = await ofLane("takeover", { epoch: lease.epoch });
  await expect.poll(async () => (await ofLane("unsaved")).reloadReasons).toContain("lost-documents");
  await expect(ofLane("hand-back", { epoch, reloadFor: [] })).rejects.toMatchObject({ code: "INVALID" });

  const narrowed = await showBoth();
  await Promise.all([narrowed.second.waitForEvent("close"), admin.publish(narrow)]);
  expect((await narrowed.page.goto(other.url("/cached"))).status()).toBe(403);
});
