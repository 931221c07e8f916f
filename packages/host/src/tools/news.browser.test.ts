import { readFile } from "node:fs/promises";
import { expect, test, vi } from "vitest";
import { callHost } from "../client/call-host.ts";
import { useHost } from "../host.harness.ts";
import { onForm, toolsOf } from "./tools.harness.ts";

const world = useHost();
const TOKEN = "kJ8sD2mQx91LpZ4vTn7bQw3e";

async function passOf(id) {
  return (await world.client.pass(id, "agent")).cdpUrl.split("/").at(-1);
}

test("results and errors tell once of what was refused, without its tokens", async () => {
  const { call } = await onForm(world, { effects: "none" });
  const outside = world.other.url(`/hooks/${TOKEN}?key=${TOKEN}`);
  const send = async () => {
    const expression = `Promise.allSettled([...[1, 2, 3].map(() => fetch("${outside}")), fetch("/save", { method: "POST" })])`;
    const { news } = await call("cdp", {
      method: "Runtime.evaluate",
      params: { expression, awaitPromise: true },
    });
    expect(JSON.stringify(news)).not.toContain(TOKEN);
    return news.map(({ code, count, refusal }) => [code, count, typeof refusal]).toSorted();
  };
  const expected = [
    ["EFFECT_DENIED", undefined, "string"],
    ["ORIGIN_DENIED", 3, "string"],
  ];
  expect(await send()).toEqual(expected);
  expect((await call("pages")).news).toBeUndefined();
  expect(await send()).toEqual(expected);

  const blob = "Object.assign(document.createElement('a'), { href: 'data:,a', download: 'r.csv' }).click()";
  const heard = (await call("cdp", { method: "Runtime.evaluate", params: { expression: blob } })).news ?? [];
  await expect
    .poll(async () => (heard.push(...((await call("pages")).news ?? [])), heard))
    .toMatchObject([{ kind: "refused", text: expect.stringContaining('download of "r.csv"') }]);

  const { details } = await call("navigate", { url: outside }).catch((error) => error);
  expect(details.news).toMatchObject([
    { code: "ORIGIN_DENIED", text: expect.stringContaining("a navigation") },
  ]);
});

test("a download is named, and a held request's end outlasts a handoff and reaches no other holder", async () => {
  const { call, id, lease } = await onForm(world, { effects: "approve", downloads: true });
  const pass = toolsOf(world, { token: await passOf(id) });
  const headers = { "content-disposition": "attachment; filename=r.csv" };
  world.shop.route("/export", () => new Response("abc", { headers }));
  const [first] = (await call("navigate", { url: world.shop.url("/export") })).news;
  expect(first.text).toContain("r.csv");
  // On a slow machine the result may come before the file has its name.
  const file = first.file ?? (await vi.waitUntil(async () => (await call("pages")).news?.[0].file, 60_000));
  expect(await readFile(file, "utf8")).toBe("abc");

  const { news } = await call("click", { selector: "#save" });
  expect(news).toMatchObject([{ kind: "held" }]);
  await world.client.deny(news[0].effect);
  expect((await call("effects", { wait: true, effect: news[0].effect })).news).toMatchObject([
    { kind: "settled", text: expect.stringContaining("An approver denied it") },
  ]);

  const [{ effect }] = (await call("click", { selector: "#save" })).news;
  const away = (await world.client.handoff(id, { epoch: lease.epoch, to: "other" })).lease;
  const other = toolsOf(world, away);
  expect((await other("pages")).news).toBeUndefined();
  await expect(other("navigate", { url: world.other.url("/") })).rejects.toMatchObject({
    details: { news: [{ kind: "refused" }] },
  });
  await world.client.handoff(id, { epoch: away.epoch, to: "agent" });
  expect((await pass("wait_for_control")).news).toMatchObject([
    { effect, text: expect.stringContaining("was not sent") },
  ]);
});

test("a relay is no client of the lane, and a slow save blocks its repeat until a note has told its answer", async () => {
  const { id, page } = await world.drive({ effects: "allow", owner: "agent" });
  const host = { url: world.host.url, token: await passOf(id) };
  const relay = (name, args = {}) => callHost(host, `/v1/tools/${name}?relayed=true`, args);
  await relay("effects");
  expect((await world.client.history(id, 0)).lane.clients).toBe(1);

  world.shop.page(
    "/slow",
    "<button onclick=\"answer = fetch('/slow-save', { method: 'POST', body: performance.now() })\">Save",
  );
  await page.goto(world.shop.url("/slow"));
  const hold = world.receiver.hold({ path: "/slow-save" }, "before-answer");
  const status = () => page.evaluate("answer.then((one) => one.text().then(() => one.status))");
  await page.click("button");
  const request = await hold.arrived();
  expect((await relay("news", { failed: true })).news).toMatchObject([{ kind: "in-flight" }]);
  request.release();
  await status();
  await page.click("button");
  expect(await status()).toBe(409);
  expect((await relay("news")).news).toMatchObject([{ kind: "settled" }, { code: "DUPLICATE_EFFECT" }]);
  expect(world.receiver.journal({ kind: "request", path: "/slow-save" })).toHaveLength(1);
});
