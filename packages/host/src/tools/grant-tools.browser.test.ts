import { expect, test } from "vitest";
import { HostClient } from "../client/host-client.ts";
import { connect, useHost } from "../host.harness.ts";
import { administer, EVERYTHING } from "../policy/policy.harness.ts";
import { toolsOf } from "./tools.harness.ts";

const world = useHost();

async function onShop(declaration = {}) {
  world.shop.page("/", "<title>Shop</title><link rel=icon href=data:,>");
  const after = world.receiver.journal().length;
  const lane = await world.drive(declaration);
  await lane.page.goto(world.shop.url("/"));
  const call = toolsOf(world, lane.lease);
  return {
    ...lane,
    call,
    ask: async (number, more = {}) =>
      (await call("request_permission", { refusal: `refusal-${number}`, reason: "I need it.", ...more }))
        .permission,
    status: (url, method = "GET") =>
      lane.page.evaluate(([to, how]) => fetch(to, { method: how }).then((one) => one.status), [url, method]),
    arrived: (path) => world.receiver.journal({ kind: "request", path, after }).length,
  };
}

test("an origin is granted to an open page, then to its refusal page, and ends at a handoff", async () => {
  const headers = {
    "content-type": "text/html",
    "cache-control": "max-age=600",
    "access-control-allow-origin": "*",
  };
  world.other.route(
    "/data",
    () => new Response("<title>Other</title><link rel=icon href=data:,>", { headers }),
  );
  const data = world.other.url("/data");
  const { id, lease, page, context, ask, status, arrived } = await onShop({ effects: "allow" });
  const cookies = () =>
    context.addCookies([{ name: "a", value: "b", url: data }]).then(() => context.cookies(data));

  expect(await status(data)).toBe(403);
  const asked = await ask(1, { wait: true, timeoutMs: 1 });
  expect(asked).toMatchObject({ state: "waiting", access: "resources", origin: world.other.origin });
  const own = new HostClient({ url: world.host.url, token: lease.token });
  await expect(own.grant(asked.id)).rejects.toMatchObject({ code: "SCOPE_DENIED" });
  expect([await status(data), arrived("/data")]).toEqual([403, 0]);
  const waiting = ask(1, { wait: true });
  await world.client.grant(asked.id);
  expect(await waiting).toMatchObject({ id: asked.id, state: "granted", decidedBy: "operator" });
  expect([await status(data), arrived("/data")]).toEqual([200, 1]);

  expect((await page.goto(world.other.url("/first"))).status()).toBe(403);
  expect(await cookies()).toEqual([]);
  await world.client.grant((await ask(2)).id);
  expect(await cookies()).toHaveLength(1);
  await page.reload();
  expect(arrived("/first")).toBe(1);
  await page.goto(data);
  expect(await page.evaluate("[document.title, document.cookie]")).toEqual(["Other", "a=b"]);
  expect([await status("/write", "POST"), arrived("/write")]).toEqual([403, 0]);
  await ask(3);

  const handed = await world.client.handoff(id, { epoch: lease.epoch, to: "next", pages: "keep" });
  const next = await connect(handed.lease);
  expect(await next.page.title()).not.toBe("Other");
  expect((await next.page.goto(data)).status()).toBe(403);
  await world.client.release(id, handed.lease.epoch);
  expect((await world.client.grants(id)).map(({ state }) => state)).toEqual([
    "revoked",
    "revoked",
    "withdrawn",
  ]);
});

test("navigating again to a refused address with a fragment loads the granted page", async () => {
  world.other.page("/app", "<title>App</title>");
  const { call, ask } = await onShop();
  const url = world.other.url("/app#/orders");
  const { details } = await call("navigate", { url }).catch((error) => error);
  expect(details.news).toMatchObject([{ code: "ORIGIN_DENIED", refusal: "refusal-1" }]);
  await world.client.grant((await ask(1)).id);
  const { title, news } = await call("navigate", { url });
  expect([title, news[0].kind]).toEqual(["App", "granted"]);
});

test("a withdrawn origin leaves no page, script, stream or cached answer, and other pages stay", async () => {
  const cached = { "content-type": "text/javascript", "cache-control": "max-age=600" };
  world.other.route("/lib.js", () => new Response("window.lib = 1", { headers: cached }));
  world.other.page("/shown", "<link rel=icon href=data:,>");
  const headers = { "access-control-allow-origin": "*" };
  const endless = () => new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(2000)) });
  world.other.route("/stream", () => new Response(endless(), { headers }));
  const { id, page, context, call, arrived } = await onShop();
  const [origin, url] = [world.other.origin, world.other.url("/lib.js")];
  const [shown, scripted] = [await context.newPage(), await context.newPage()];
  await shown.goto(world.other.url("/shown"));
  const visit = await world.client.grantRefused(id, { origin });
  await shown.reload();
  await scripted.goto(world.shop.url("/"));
  await scripted.addScriptTag({ url });
  const closed = [shown, scripted].map((one) => one.waitForEvent("close"));
  await world.client.withdraw(visit.id);
  await Promise.all(closed);
  await expect(page.addScriptTag({ url })).rejects.toThrow();
  expect([arrived("/shown"), arrived("/lib.js")]).toEqual([1, 1]);

  const resources = await world.client.grantRefused(id, { origin });
  expect(resources.access).toBe("resources");
  await page.addScriptTag({ url });
  await page.evaluate(async (to) => void (window.stream = await fetch(to)), world.other.url("/stream"));
  await world.client.withdraw(resources.id);
  expect(await page.evaluate("stream.text().catch(() => 'cut')")).toBe("cut");
  await expect(page.addScriptTag({ url })).rejects.toThrow();
  expect(arrived("/lib.js")).toBe(2);
  const { news } = await call("effects", {});
  expect(news.map(({ kind }) => kind).slice(0, 4)).toEqual(["granted", "revoked", "granted", "revoked"]);
});

test("a slot's binding is not lifted", async () => {
  await world.client.bindSlot("work", { origins: [world.shop.origin] });
  const { ask, status } = await onShop({ slot: "work" });
  expect(await status(world.other.url("/"))).toBe(403);
  await expect(ask(1)).rejects.toMatchObject({ code: "UNAVAILABLE" });
});

test("under a policy an approver grants a change, which is held by default and bound by later policy", async () => {
  const admin = await administer(world.host);
  const allow = [world.shop.origin];
  await admin.publish({ ...EVERYTHING, allow });
  const carol = new HostClient({ url: world.host.url, token: admin.tokens.carol });
  const { id, ask, status, arrived } = await onShop();
  for (const path of ["/held", "/sent", "/late"]) expect(await status(path, "POST")).toBe(403);
  const [held, sent, late] = [await ask(1), await ask(2), await ask(3)];

  await expect(world.client.grant(held.id)).rejects.toThrow("Only an approver");
  await carol.grant(held.id);
  await carol.grant(sent.id, { effects: "allow" });
  await status("/sent", "POST");
  const answer = status("/held", "POST");
  await expect.poll(() => carol.effects()).toMatchObject([{ state: "held" }]);
  expect([arrived("/held"), arrived("/sent")]).toEqual([0, 1]);
  await carol.approve((await carol.effects())[0].id);
  await answer;
  expect(arrived("/held")).toBe(1);

  await admin.publish({ ...EVERYTHING, allow, effects: "none" });
  await expect(carol.grant(late.id)).rejects.toThrow("In the policy");
  expect([await status("/sent", "POST"), arrived("/sent")]).toEqual([403, 1]);
  await carol.decline(late.id);
  const entries = (await admin.as("dan").audit()).filter(
    ({ kind, details }) => kind === "grant.decided" && details.lane === id,
  );
  expect(entries.map(({ by, details }) => [by, details.decision, details.effects])).toEqual([
    ["person:carol", "grant", "approve"],
    ["person:carol", "grant", "allow"],
    ["person:carol", "decline", undefined],
  ]);
});
