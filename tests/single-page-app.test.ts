import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { connect, useHost } from "../packages/host/src/host.harness.ts";

const world = useHost();
const manual = readFileSync(new URL("../docs/run/rules.md", import.meta.url), "utf8");
const declaration = JSON.parse(/## Rules\n.*?```json(.*?)```/s.exec(manual)![1]!);
const arrived = (path) => world.receiver.journal({ kind: "request", path }).length;
const shows = (page, id, text) => expect.poll(() => page.textContent(`#${id}`)).toBe(text);

function serveApp() {
  const polls = [];
  const echo = async (request) => new Response(await request.json());
  world.shop.folder("/app", new URL("single-page-app/", import.meta.url));
  world.shop.route("POST /api/search", echo);
  world.shop.route("PUT /api/drafts/1", echo);
  world.shop.route("POST /api/poll", () => new Promise((answer) => polls.push(answer)));
  world.shop.route(
    "POST /graphql",
    async (request) => new Response((await request.json()).query.split(" ")[1]),
  );
  const announce = (page, news) =>
    expect
      .poll(() => {
        for (const answer of polls.splice(0)) answer(new Response(news));
        return page.textContent("#news");
      })
      .toBe(news);
  return { announce };
}

/** Types twice, the second time while the server still has the first request. */
async function typeOver(page, id, path, [first, second]) {
  const hold = world.receiver.hold({ path });
  await page.fill(`#${id}`, first);
  const request = await hold.arrived();
  const aborted = page.waitForEvent("requestfailed", (failed) => failed.url().endsWith(path));
  await page.fill(`#${id}`, second);
  await aborted;
  request.release();
}

test("with the manual's rules a single-page app meets no refusal, and only its mutation waits for approval", async () => {
  const { announce } = serveApp();
  const lane = await world.drive(declaration);
  const work = async (page, round) => {
    await shows(page, "title", "Note");
    await shows(page, "presence", "online");
    await announce(page, `news ${round}`);
    await typeOver(page, "search", "/api/search", ["ch", "chair"]);
    await shows(page, "hits", "chair");
    await typeOver(page, "draft", "/api/drafts/1", [`draft ${round}`, `draft ${round}, longer`]);
    await shows(page, "saved", `draft ${round}, longer`);
  };
  await lane.page.goto(world.shop.url("/app/"));
  await work(lane.page, 1);
  await lane.page.reload();
  await work(lane.page, 2);
  // Two views and four inputs for each load, and one leaving.
  await expect.poll(() => arrived("/analytics/events")).toBe(13);
  const refusals = async () =>
    (await world.client.history(lane.id)).events.filter(({ kind }) => kind === "refused");
  expect(await refusals()).toEqual([]);

  const { lease } = await world.client.handoff(lane.id, { epoch: lane.lease.epoch, to: "next" });
  const { page } = await connect(lease);
  await work(page, 3);
  await page.click("#publish");
  const held = async () => (await world.client.effects(lane.id)).filter(({ state }) => state === "held");
  await expect.poll(held).toMatchObject([{ operations: [expect.stringMatching(/publish/i)] }]);
  await world.client.approve((await held())[0].id);
  await shows(page, "published", "Publish");

  await expect
    .poll(async () => [...new Set((await world.client.effects(lane.id)).map(({ state }) => state))])
    .toEqual(["answered"]);
  expect([arrived("/api/drafts/1"), arrived("/live")]).toEqual([6, 3]);
});

test("without rules the same app is stopped", async () => {
  serveApp();
  const { page } = await world.drive({ effects: "none" });
  await page.goto(world.shop.url("/app/"));
  await shows(page, "title", "Error 403");
});
