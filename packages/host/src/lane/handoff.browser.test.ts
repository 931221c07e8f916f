import { expect, test } from "vitest";
import { HostClient } from "../client/host-client.ts";
import { connect, rawClient, useHost } from "../host.harness.ts";

const world = useHost();
const script = (source) => () => new Response(source, { headers: { "content-type": "text/javascript" } });
const handOn = async (lane) =>
  (await world.client.handoff(lane.id, { epoch: lane.lease.epoch, to: "next" })).lease;
const arrived = (path) => world.receiver.journal({ kind: "request", path });

test("the old holder's connection, address and token are all stale, and the new holder's work", async () => {
  const lane = await world.lane();
  const old = await rawClient(lane.lease.cdpUrl);
  const lease = await handOn(lane);
  expect(lease).toMatchObject({ holder: "next", epoch: lane.lease.epoch + 1 });
  expect(await old.closed).toMatchObject({ code: 4409, reason: expect.stringMatching(/^STALE_EPOCH/) });
  await expect(rawClient(lane.lease.cdpUrl)).rejects.toThrow("409");

  const late = new HostClient({ url: world.host.url, token: lane.lease.token });
  for (const epoch of [lane.lease.epoch, lease.epoch]) {
    await expect(late.renew(lane.id, epoch)).rejects.toMatchObject({ code: "STALE_EPOCH" });
    await expect(late.release(lane.id, epoch)).rejects.toMatchObject({ code: "STALE_EPOCH" });
  }
  expect(await (await connect(lease)).page.evaluate("1 + 1")).toBe(2);
});

test("nothing that the old holder planted leaves or runs on", async () => {
  const { shop, other } = world;
  const tick = "setInterval(() => fetch('/planted', { method: 'POST' }), 100)";
  shop.route("/worker.js", script(`${tick}; onconnect = () => {}`));
  const lane = await world.drive({ allow: [shop.origin, other.origin], effects: "allow" });
  await lane.context.addInitScript("window.injected = true");
  await lane.page.goto(shop.url("/cart?item=1#top"));
  await lane.page.evaluate(async (frame) => {
    sessionStorage.kept = "yes";
    document.body.append(Object.assign(document.createElement("iframe"), { src: frame }));
    await new Promise((loaded) => document.querySelector("iframe").addEventListener("load", loaded));
    window.workers = [new Worker("/worker.js"), new SharedWorker("/worker.js", { extendedLifetime: true })];
    await navigator.serviceWorker.register("/worker.js");
    await navigator.serviceWorker.ready;
  }, other.url("/frame"));
  for (const frame of lane.page.frames()) {
    await frame.evaluate(() => {
      for (const name of ["beforeunload", "pagehide", "unload", "visibilitychange"]) {
        addEventListener(name, (event) => (navigator.sendBeacon("/parting"), event.preventDefault()));
      }
      for (let count = 0; count < 5; count++) fetchLater("/parting", { method: "POST", body: String(count) });
    });
  }
  await lane.page.mouse.click(5, 5);
  await (
    await lane.context.newPage()
  ).goto(`data:text/html,<script>${tick.replace("/planted", shop.url("/planted"))}</script>`);
  await world.receiver.waitFor({ kind: "request", path: "/planted" });

  const lease = await handOn(lane);
  const { context } = await connect(lease);
  expect(
    context
      .pages()
      .map((page) => page.url())
      .toSorted(),
  ).toEqual(["about:blank", shop.url("/cart?item=1#top")]);
  const page = context.pages().find((one) => one.url() !== "about:blank");
  const mark = world.receiver.journal().at(-1).seq;
  expect(
    await page.evaluate(async () => [
      window.injected,
      sessionStorage.kept,
      await navigator.serviceWorker.getRegistrations(),
    ]),
  ).toEqual([undefined, "yes", []]);
  const { targetInfos } = await (await rawClient(lease.cdpUrl)).send("Target.getTargets");
  expect(targetInfos.map(({ type }) => type)).toEqual(["page", "page"]);
  // The same timer, set by the new holder, gets through ten times while the old ones stay silent.
  await page.evaluate(tick.replace("/planted", "/new"));
  await expect.poll(() => arrived("/new").length).toBeGreaterThan(10);
  expect(arrived("/planted").filter(({ seq }) => seq > mark)).toEqual([]);
  expect(arrived("/parting")).toEqual([]);
});

test("a form's result is loaded again without its POST, and a reloaded page's own effects pass", async () => {
  world.shop.page("/form", '<form method="post" action="/order"><button>Buy</button></form>');
  world.shop.page("/order", '<script>fetch("/seen", { method: "POST" })</script>');
  const lane = await world.drive({ effects: "allow" });
  await lane.page.goto(world.shop.url("/form"));
  await lane.page.click("button");
  await world.receiver.waitFor({ kind: "answered", path: "/seen" });
  await handOn(lane);
  await expect.poll(() => arrived("/seen").length).toBe(2);
  expect(arrived("/order").map(({ method }) => method)).toEqual(["POST", "GET"]);
});

test.each([
  ["spins for ever", "for (;;);"],
  ["shows dialogs for ever", "for (;;) alert()"],
  ["has crashed", undefined],
])("a page that %s is still handed on", async (_what, source) => {
  const lane = await world.lane();
  const client = await rawClient(lane.lease.cdpUrl);
  const old = await client.page();
  await old.goto(world.shop.url("/stuck"));
  if (source === undefined) {
    await client.send("Target.setDiscoverTargets", { discover: true });
    void old.send("Page.crash").catch(() => {});
    await expect.poll(() => client.messages.map(({ method }) => method)).toContain("Target.targetCrashed");
  } else await old.send("Runtime.evaluate", { expression: `setTimeout(() => { ${source} })` });
  const { context } = await connect(await handOn(lane));
  expect(context.pages()).toHaveLength(1);
  expect(await context.pages()[0].evaluate("location.pathname")).toBe("/stuck");
});

test("a page whose loading waits for an effect is handed on, and that effect is the new holder's", async () => {
  const source = "const post = new XMLHttpRequest(); post.open('POST', '/loading', false); post.send();";
  world.shop.page("/waits", `<script>${source} document.title = post.status</script>`);
  const lane = await world.drive({ effects: "allow" });
  await lane.page.goto(world.shop.url("/waits"));
  const lease = await handOn(lane);
  const { page } = await connect(lease);
  await expect.poll(() => page.title()).toBe("200");
  expect((await world.client.effects(lane.id)).map(({ epoch }) => epoch)).toEqual([
    lane.lease.epoch,
    lease.epoch,
  ]);
});

test("a holder cannot leave taps behind that Chromium would play for the next", async () => {
  const page = await (await rawClient((await world.lane()).lease.cdpUrl)).page();
  const taps = page.send("Input.synthesizeTapGesture", { x: 1, y: 1, tapCount: 200 });
  await expect(taps).rejects.toThrow(/^SCOPE_DENIED: .* after its lease has ended/);
});

test("a lane whose pages were all closed is still handed on", async () => {
  const lane = await world.drive();
  await lane.page.close();
  const { context } = await connect(await handOn(lane));
  await (await context.newPage()).goto(world.shop.url("/"));
});

test("of two handoffs from one epoch, one wins", async () => {
  const lane = await world.lane();
  const outcomes = await Promise.allSettled([handOn(lane), handOn(lane)]);
  expect(
    outcomes
      .map((one) => one.value?.epoch ?? one.reason.code)
      .map(String)
      .toSorted(),
  ).toEqual([String(lane.lease.epoch + 1), "STALE_EPOCH"]);
});

test("a pass is dead while control is away, and good again when it comes back", async () => {
  const lane = await world.lane();
  const pass = await world.client.pass(lane.id, "agent");
  await rawClient(pass.cdpUrl);
  const away = await handOn(lane);
  await expect(rawClient(pass.cdpUrl)).rejects.toThrow("409");
  await world.client.handoff(lane.id, { epoch: away.epoch, to: "agent" });
  expect(await (await connect(pass)).page.evaluate("2 + 2")).toBe(4);
  await expect(rawClient(lane.lease.cdpUrl)).rejects.toThrow("409");
});
