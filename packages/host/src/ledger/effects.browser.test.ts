import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import Database from "libsql";
import { expect, test } from "vitest";
import { HostClient } from "../client/host-client.ts";
import { connect, useHost } from "../host.harness.ts";

const world = useHost();
const arrived = (path) => world.receiver.journal({ kind: "request", path }).length;
const states = async (lane) => (await world.client.effects(lane.id)).map(({ state }) => state);
const onShop = async (declaration = {}) => {
  const lane = await world.drive({ effects: "allow", ...declaration });
  await lane.page.goto(world.shop.url("/"));
  return lane;
};

/** Gives the door's code, or else the status. `window.giveUp()` aborts it. */
const post = (page, path, body = "a=1") =>
  page
    .evaluate(
      ([url, text]) => {
        const controller = new AbortController();
        window.giveUp = () => controller.abort();
        return fetch(url, { method: "POST", body: text, signal: controller.signal }).then(
          (response) => response.headers.get("laneproof-code") ?? response.status,
          () => "gave up",
        );
      },
      [path, body],
    )
    .catch(() => "page gone");

async function held(lane) {
  await expect.poll(() => states(lane)).toContain("held");
  return (await world.client.effects(lane.id)).find(({ state }) => state === "held");
}

test("an effect is in the store when it reaches the receiver, and no body or query value ever is", async () => {
  const lane = await onShop();
  const hold = world.receiver.hold({ path: "/first" });
  const answer = post(lane.page, "/first?coupon=QUERY-VALUE", "note=BODY-VALUE");
  const request = await hold.arrived();
  const database = new Database(join(world.stateDir, "laneproof.db"));
  const [row] = database.prepare("select effect from effects where lane_id = ?").all(lane.id);
  expect(JSON.parse(row.effect)).toMatchObject({
    state: "in-flight",
    epoch: lane.lease.epoch,
    url: world.shop.url("/first?coupon="),
  });
  database.close();
  request.release();
  expect(await answer).toBe(200);

  const record = await world.client.release(lane.id, lane.lease.epoch);
  expect(record.effects).toMatchObject([{ method: "POST", state: "answered", status: 200 }]);
  const files = (await readdir(world.stateDir))
    .filter((name) => name.startsWith("laneproof.db"))
    .map((name) => join(world.stateDir, name));
  for (const file of [...files, record.recordFile])
    expect(await readFile(file, "latin1")).not.toMatch(/(QUERY|BODY)-VALUE/);
});

test("the same request is refused in flight, while another body and a repeat after the answer pass", async () => {
  const { page } = await onShop();
  const hold = world.receiver.hold({ path: "/twice" });
  const first = post(page, "/twice");
  const request = await hold.arrived();
  expect([await post(page, "/twice"), await post(page, "/twice", "a=2")]).toEqual(["DUPLICATE_EFFECT", 200]);
  request.release();
  expect([await first, await post(page, "/twice"), arrived("/twice")]).toEqual([200, 200, 3]);
});

test("a page that gives up leaves it unknown, a late answer settles it, and only reconciling lets it be repeated", async () => {
  const lane = await onShop();
  const hold = world.receiver.hold({ path: "/late" }, "before-answer");
  void post(lane.page, "/late");
  const request = await hold.arrived();
  await lane.page.evaluate("giveUp()");
  await expect.poll(() => states(lane)).toEqual(["unknown"]);
  request.release();
  await expect.poll(() => states(lane)).toEqual(["answered"]);
  expect(await post(lane.page, "/late")).toBe("DUPLICATE_EFFECT");
  const [{ id }] = await world.client.effects(lane.id);
  expect(await world.client.reconcile(id, "applied")).toMatchObject({
    state: "applied",
    decisions: [{ by: "operator" }],
  });
  expect([await post(lane.page, "/late"), arrived("/late")]).toEqual([200, 2]);
});

test("an unknown effect blocks its path in a later lane on the account, and keeps its claim", async () => {
  const claims = [world.shop.url("/records/7")];
  const first = await onShop({ account: "kim", claims });
  const hold = world.receiver.hold({ path: "/records/7/save" }, "before-answer");
  const answer = post(first.page, "/records/7/save");
  (await hold.arrived()).cut();
  expect(await answer).toBe("UPSTREAM_FAILED");
  world.shop.route("/pay", () => new Response(null, { status: 503 }));
  await post(first.page, "/pay");
  const { effects } = await world.client.release(first.id, first.lease.epoch);
  expect(effects.map(({ state }) => state)).toEqual(["unknown", "unknown"]);

  await expect(world.lane({ claims })).rejects.toMatchObject({ code: "RECORD_CLAIMED", status: 409 });
  const later = await onShop({ account: "kim" });
  const codes = [
    await post(later.page, "/pay", "other"),
    await post(later.page, "/records/7/x"),
    await post(later.page, "/records/70"),
  ];
  expect(codes).toEqual(["DUPLICATE_EFFECT", "RECORD_CLAIMED", 200]);
  await world.client.reconcile(effects[0].id, "not-applied");
  await world.lane({ claims });
});

test("an unknown effect in a seeded lane blocks its path in the next lane from that slot, with no account named", async () => {
  await world.lane({ slot: "nameless" });
  const seed = { slot: "nameless", origins: [world.shop.origin] };
  world.shop.route("/order", () => new Response(null, { status: 503 }));
  expect(await post((await onShop({ seed })).page, "/order")).toBe(503);
  expect([await post((await onShop({ seed })).page, "/order"), arrived("/order")]).toEqual([
    "DUPLICATE_EFFECT",
    1,
  ]);
});

test("an answer that comes after the lane's release still settles its effect", async () => {
  const lane = await onShop();
  const hold = world.receiver.hold({ path: "/after" });
  void post(lane.page, "/after");
  const request = await hold.arrived();
  expect((await world.client.release(lane.id, lane.lease.epoch)).effects).toMatchObject([
    { state: "unknown" },
  ]);
  request.release();
  const holder = new HostClient({ url: world.host.url, token: lane.lease.token });
  await expect
    .poll(() => holder.effects(lane.id))
    .toMatchObject([{ state: "answered", status: 200, unheard: true }]);
});

test("an approval is for one request, is used once, and is not the holder's to give", async () => {
  const lane = await onShop({ effects: "approve" });
  const answer = post(lane.page, "/buy", '{"item":"chair","password":"hunter2"}');
  const { id } = await held(lane);
  const { request } = await world.client.effect(id);
  expect(request.body).toMatch(/^(?!.*hunter2).*chair/s);
  const holder = new HostClient({ url: world.host.url, token: lane.lease.token });
  for (const call of [
    () => holder.approve(id),
    () => holder.effect(id),
    () => holder.reconcile(id, "applied"),
  ]) {
    await expect(call()).rejects.toMatchObject({ code: "SCOPE_DENIED" });
  }
  expect(arrived("/buy")).toBe(0);

  await world.client.approve(id);
  expect(await answer).toBe(200);
  await expect(world.client.approve(id)).rejects.toMatchObject({ code: "STALE_EFFECT" });
  expect((await world.client.effect(id)).request).toBeUndefined();
  const again = post(lane.page, "/buy", '{"item":"chair","password":"hunter2"}');
  await world.client.deny((await held(lane)).id);
  expect([await again, arrived("/buy"), await states(lane)]).toEqual([
    "EFFECT_DENIED",
    1,
    ["answered", "denied"],
  ]);
});

test.each([
  ["a page that gives up", (lane) => lane.page.evaluate("giveUp()")],
  [
    "a handoff",
    (lane) => world.client.handoff(lane.id, { epoch: lane.lease.epoch, to: "next", pages: "keep" }),
  ],
  ["a release", (lane) => world.client.release(lane.id, lane.lease.epoch)],
])("after %s, a held request never leaves", async (_what, end) => {
  const lane = await onShop({ effects: "approve" });
  void post(lane.page, "/never");
  const { id } = await held(lane);
  await end(lane);
  await expect.poll(() => states(lane)).toEqual(["not-sent"]);
  await expect(world.client.approve(id)).rejects.toMatchObject({ code: "STALE_EFFECT" });
  expect(arrived("/never")).toBe(0);
});

test("a request that nobody approves in time never leaves", async () => {
  const lane = await onShop({ effects: "approve", approvalMs: 50 });
  expect([await post(lane.page, "/unloved"), await states(lane), arrived("/unloved")]).toEqual([
    "EFFECT_DENIED",
    ["not-sent"],
    0,
  ]);
});

test("a store that cannot be written stops effects, and reads go on", async () => {
  const lane = await onShop();
  const database = new Database(join(world.stateDir, "laneproof.db"));
  database.exec(
    "create trigger full before insert on effects begin select raise(fail, 'database or disk is full'); end",
  );
  try {
    expect([await post(lane.page, "/full"), await states(lane), arrived("/full")]).toEqual([
      "STORE_FAILED",
      ["not-sent"],
      0,
    ]);
    expect((await lane.page.reload()).status()).toBe(200);
  } finally {
    database.exec("drop trigger full");
    database.close();
  }
  expect([await post(lane.page, "/full"), await states(lane)]).toEqual([200, ["not-sent", "answered"]]);
});

test("a kept page keeps its form and its pending Save, and every effect is held until it is gone", async () => {
  world.shop.page("/draft", "<input>");
  const lane = await onShop();
  await lane.page.goto(world.shop.url("/draft"));
  await lane.page.fill("input", "half");
  await lane.page.evaluate(() => {
    addEventListener("pagehide", () => navigator.sendBeacon("/planted", "parting"));
    fetchLater("/planted", { method: "POST", body: "later" });
    window.socket = new WebSocket("/socket");
    return new Promise((opened) => (window.socket.onopen = opened));
  });
  const hold = world.receiver.hold({ path: "/kept" });
  void post(lane.page, "/kept");
  const save = await hold.arrived();

  const { lease, pending } = await world.client.handoff(lane.id, {
    epoch: lane.lease.epoch,
    to: "next",
    pages: "keep",
    waitMs: 50,
  });
  expect(pending).toMatchObject([{ state: "in-flight", epoch: lane.lease.epoch }]);
  save.release();
  const { page, context } = await connect(lease);
  expect(await page.inputValue("input")).toBe("half");
  await page.waitForFunction("socket.readyState === WebSocket.CLOSED");

  const fresh = await context.newPage();
  await fresh.goto(world.shop.url("/"));
  const answer = post(fresh, "/from-fresh");
  await world.client.approve((await held(lane)).id);
  expect(await answer).toBe(200);

  await page.reload();
  expect(await post(page, "/clean")).toBe(200);
  expect(arrived("/planted")).toBe(0);
  await expect.poll(async () => (await states(lane)).filter((state) => state === "held")).toHaveLength(2);
});

test("a planted script that moves to a window of its own still has every effect held", async () => {
  const lane = await onShop();
  await lane.page.evaluate(() => (window.flee = () => void open("about:blank")));
  const { lease } = await world.client.handoff(lane.id, {
    epoch: lane.lease.epoch,
    to: "next",
    pages: "keep",
  });
  const { page, context } = await connect(lease);
  const [popup] = await Promise.all([context.waitForEvent("page"), page.evaluate("flee()")]);
  await page.close();
  void post(popup, world.shop.url("/fled"));
  await held(lane);
  expect(arrived("/fled")).toBe(0);
});
