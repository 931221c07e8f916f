import { expect, onTestFinished, test, vi } from "vitest";
import { onShop } from "../ledger/effects.harness.ts";
import { useHost } from "../host.harness.ts";

const world = useHost();
const rules = [
  { url: "/live", message: { type: "info" }, effect: "read" },
  { url: "/live", message: { type: "note" }, effect: "chatter" },
  { name: "Run a cell", url: "/live", message: { type: "run" }, effect: "change" },
];

async function onSocket(declaration) {
  const got = [];
  world.shop.websocket("/live", (socket) =>
    socket.onMessage((data) => {
      got.push(JSON.parse(String(data)).n);
      socket.send("seen");
    }),
  );
  const lane = await onShop(world, declaration);
  const opened = lane.page.evaluate(() => {
    window.socket = new WebSocket("/live");
    return new Promise((done) => (window.socket.onopen = window.socket.onerror = ({ type }) => done(type)));
  });
  const send = (...messages) =>
    lane.page.evaluate((all) => all.forEach((one) => window.socket.send(JSON.stringify(one))), messages);
  return { lane, got, send, opened };
}

test("a read-only lane drops a message that changes something, records it, and lets the reads pass", async () => {
  const { lane, got, send, opened } = await onSocket({ effects: "none", rules });
  expect(await opened).toBe("open");
  await send(
    { type: "info", n: 1 },
    { type: "run", n: 2 },
    { type: "other", n: 3 },
    { type: "info", n: 4, pad: "x".repeat(300_000) },
  );
  await expect.poll(() => got).toEqual([1, 4]);
  expect(await lane.effects()).toMatchObject([
    { method: "MESSAGE", state: "denied", name: "Run a cell" },
    { state: "denied", action: `MESSAGE ${world.shop.url("/live")} type=other` },
  ]);
});

test("one kind of message is allowed for the rest of the lane, and a withdrawal cuts an allowed socket", async () => {
  const held = async ({ lane }) => {
    const find = async () => (await lane.effects()).find(({ state }) => state === "held");
    await expect.poll(find).toBeDefined();
    return (await find()).id;
  };
  const ruled = await onSocket({ effects: "approve", rules });
  await ruled.opened;
  await ruled.send({ type: "run", n: 1 });
  await world.client.decideAction(await held(ruled), "allow");
  await ruled.send({ type: "run", n: 2 }, { type: "other", n: 3 }, { type: "info", n: 4 });
  await held(ruled);
  await expect.poll(() => ruled.got.toSorted((a, b) => a - b)).toEqual([1, 2, 4]);

  const whole = await onSocket({ effects: "approve" });
  await world.client.decideAction(await held(whole), "allow");
  await whole.opened;
  await whole.lane.page.evaluate(() => {
    const later = new WebSocket("/live");
    window.cut = new Promise((done) => (later.onclose = () => done("closed")));
    return new Promise((done) => (later.onopen = () => done()));
  });
  await world.client.withdraw((await world.client.grants(whole.lane.id))[0].id);
  expect(await whole.lane.page.evaluate("cut")).toBe("closed");
  // A person approved the first one by itself.
  await whole.send({ n: 5 });
  await expect.poll(() => whole.got).toEqual([5]);
});

test("a held message waits while reads pass, and later changes keep their place behind it", async () => {
  const { lane, got, send, opened } = await onSocket({ effects: "approve", rules });
  await opened;
  await send(
    { type: "run", n: 1, content: { code: "drop()" } },
    { type: "note", n: 2 },
    { type: "run", n: 3 },
    { type: "info", n: 4 },
  );
  await expect.poll(() => got).toEqual([4]);
  const [first, second] = (await lane.effects()).filter(({ state }) => state === "held");
  expect(first.fields).toContainEqual({ name: "content.code", value: "drop()" });
  await world.client.deny(second.id);
  await world.client.approve(first.id);
  await expect.poll(() => got).toEqual([4, 1, 2]);
  await expect
    .poll(async () => (await lane.effects()).map(({ state }) => state))
    .toEqual(["answered", "answered", "denied"]);
});

test("a held message never leaves once its socket has closed", async () => {
  const { lane, got, send, opened } = await onSocket({ effects: "approve", rules });
  await opened;
  await send({ type: "run", n: 1 });
  await lane.effect({ state: "held" });
  const code = await lane.page.evaluate(
    () =>
      new Promise(
        (done) => ((window.socket.onclose = (event) => done(event.code)), window.socket.close(4001)),
      ),
  );
  await lane.effect({ state: "not-sent" });
  expect([code, got]).toEqual([4001, []]);
});

test("an approver is told that approving a socket with no message rules approves all that follows", async () => {
  const { lane, got, send, opened } = await onSocket({ effects: "approve" });
  const { id, warning } = await lane.effect({ state: "held" });
  expect(warning).toContain("approves every message");
  await world.client.approve(id);
  await opened;
  await send({ type: "run", n: 1 });
  await expect.poll(() => got).toEqual([1]);
});

test("an open socket passes no message once the clock is past the lease, as after a sleep", async () => {
  const got = [];
  let server;
  world.shop.websocket("/echo", (socket) => (server = socket).onMessage((data) => got.push(String(data))));
  const lane = await onShop(world);
  await lane.page.evaluate(() => {
    const socket = new WebSocket("/echo");
    socket.onmessage = ({ data }) => socket.send(data);
    return new Promise((opened) => (socket.onopen = () => opened()));
  });
  // An event for a client would make the command door look at the clock first.
  await lane.browser.close();
  server.send("before");
  await expect.poll(() => got).toEqual(["before"]);
  // In a sleep the clock moves on, and the timers do not.
  vi.useFakeTimers({ toFake: ["Date"], now: lane.lease.expiresAt + 1 });
  onTestFinished(() => void vi.useRealTimers());
  server.send("after");
  await Promise.race([server.closed, new Promise((heard) => server.onMessage(heard))]);
  expect(got).toEqual(["before"]);
});
