import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { RateLimit } from "@laneproof/core";
import { AuditLog } from "@laneproof/store";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { HostClient } from "../client/host-client.ts";
import { rawClient, useHost } from "../host.harness.ts";
import { administer } from "../policy/policy.harness.ts";

// The same checks, met sooner.
vi.mock("./limits.ts", async (original) => ({
  LIMITS: {
    ...(await original()).LIMITS,
    lanes: 2,
    lanesOfActor: 1,
    pages: 3,
    contexts: 2,
    connections: 3,
    passes: 2,
    toolCalls: 2,
    heldRequests: 2,
    effects: 3,
    events: 20,
    sessions: 3,
    unansweredCommands: 50,
    messageBytes: 500_000,
    unreadBytes: 100_000,
    consoles: 2,
    consoleBacklogBytes: 2000,
  },
}));

const world = useHost();
const LIMIT = { code: "LIMIT", status: 429 };
const times = (count, work) => Array.from({ length: count }, (_, at) => work(at));
const refusals = async (attempts) =>
  (await Promise.allSettled(attempts)).flatMap(({ reason }) => (reason ? [reason.message] : []));
const arrived = (path) => world.receiver.journal({ kind: "request", path }).length;
const send = (page, url, method = "GET") =>
  page.evaluate(
    async ([to, how]) => (await fetch(to, { method: how })).headers.get("laneproof-code"),
    [url, method],
  );

/** Stops the clock of every rate, and uses up the allowance from which `call` draws. */
async function exhaust(call) {
  const { admits } = Object.getOwnPropertyDescriptors(RateLimit.prototype);
  const stopped = performance.now();
  const asked = vi.spyOn(RateLimit.prototype, "admits").mockImplementation(function (key) {
    return admits.value.call(this, key, stopped);
  });
  onTestFinished(() => asked.mockRestore());
  await call();
  const [limit, [key]] = [asked.mock.contexts.at(-1), asked.mock.lastCall];
  while (admits.value.call(limit, key, stopped));
  return () => asked.mockRestore();
}

test("the docs give every limit's figure", async () => {
  const { LIMITS } = await vi.importActual("./limits.ts");
  const page = await readFile(new URL("../../../../docs/limits.md", import.meta.url), "utf8");
  const cells = new Set(page.split("|").map((cell) => cell.trim()));
  const spelled = Object.entries(LIMITS).map(([name, limit]) => {
    if (name.endsWith("Bytes")) return `${limit / 2 ** 20} MiB`;
    if (typeof limit === "number") return limit.toLocaleString("en");
    return `${limit.perSecond.toLocaleString("en")} a second, ${limit.burst.toLocaleString("en")} at once`;
  });
  expect(spelled.filter((figure) => !cells.has(figure))).toEqual([]);
});

test("lanes, passes and connections are refused past their limits, also when asked for at once", async () => {
  expect(await refusals(times(4, () => world.lane()))).toEqual(
    times(2, () => expect.stringContaining("at most 2 lanes")),
  );
  const [first, second] = await world.client.lanes();
  await world.client.release(second.id, second.epoch);
  const lane = await world.lane();

  await Promise.all(times(2, () => world.client.pass(lane.id, "agent")));
  await expect(world.client.pass(lane.id, "agent")).rejects.toMatchObject(LIMIT);
  await world.client.pass(first.id, "agent");
  expect(await refusals(times(4, () => rawClient(lane.lease.cdpUrl)))).toEqual([
    expect.stringContaining("429"),
  ]);
});

test("a client gets no page, context or session too many, however fast it asks", async () => {
  const client = await rawClient((await world.lane()).lease.cdpUrl);
  const page = await client.page();
  const past = async (count, method, params) => {
    const messages = await refusals(times(count, () => client.send(method, params)));
    for (const message of messages) expect(message).toMatch(/^LIMIT: /);
    return messages.length;
  };
  expect(await past(6, "Target.createTarget", { url: "about:blank" })).toBe(4);
  expect(await past(4, "Target.createBrowserContext")).toBe(3);
  expect(await world.client.lanes()).toMatchObject([{ pages: 3 }]);
  const attach = () => past(1, "Target.attachToTarget", { targetId: page.targetId });
  expect([await attach(), await attach(), await attach()]).toEqual([0, 0, 1]);
});

test.each([
  ["window.open", "open('about:blank')"],
  ["window.open without an opener", "open('about:blank', '', 'noopener')"],
  ["a link", "Object.assign(document.createElement('a'), { href: 'about:blank', target: '_blank' }).click()"],
])("a page too many that comes from %s is closed, and the record says so", async (_how, opening) => {
  const lane = await world.lane();
  const client = await rawClient(lane.lease.cdpUrl);
  const page = await client.page();
  await page.goto(world.shop.url("/"));
  await client.send("Target.setDiscoverTargets", { discover: true, filter: [{ type: "page" }] });
  const told = (method) => client.messages.filter((message) => message.method === method).length;
  for (let pages = 2; pages <= 5; pages++) {
    await page.send("Runtime.evaluate", { expression: `void ${opening}`, userGesture: true });
    await expect.poll(() => told("Target.targetCreated")).toBe(pages);
  }
  await expect.poll(() => told("Target.targetDestroyed")).toBe(2);
  expect(await world.client.lanes()).toMatchObject([{ pages: 3 }]);
  const record = await world.client.release(lane.id, lane.lease.epoch);
  expect(record.refusals).toMatchObject([{ code: "LIMIT", subject: "window", count: 2 }]);
});

test("too many unanswered commands are refused, and a message too large or too much unread ends only that client", async () => {
  const { lease } = await world.lane();
  const [loud, deaf, other] = await Promise.all(times(3, () => rawClient(lease.cdpUrl)));
  const page = await loud.page();
  const forever = () =>
    page.send("Runtime.evaluate", { expression: "self.never ??= new Promise(() => {})", awaitPromise: true });
  await expect(times(51, forever).at(-1)).rejects.toThrow("LIMIT: A client has at most 50 unanswered");
  loud.socket.send("x".repeat(500_001));
  expect((await loud.closed).code).toBe(1009);

  const unread = await deaf.page();
  const watcher = await other.page();
  await unread.send("Runtime.enable");
  deaf.socket.pause();
  // The first fills whatever the system buffers, and the second finds the rest of it waiting.
  await watcher.send("Runtime.evaluate", { expression: "console.log('x'.repeat(24e6)); console.log(1)" });
  deaf.socket.resume();
  // A socket that is ended with a backlog may lose its closing frame.
  expect([4429, 1006]).toContain((await deaf.closed).code);
  expect((await watcher.send("Runtime.evaluate", { expression: "6 * 7" })).result.value).toBe(42);
});

test("a request that would be held past the limit, and an effect past a lane's last, are refused and never sent", async () => {
  const lane = await world.drive({ effects: "approve" });
  await lane.page.goto(world.shop.url("/"));
  const held = async () => (await world.client.effects(lane.id)).filter(({ state }) => state === "held");
  const approved = async (count, attempts) => {
    await expect.poll(held).toHaveLength(count);
    for (const { id } of await held()) await world.client.approve(id);
    expect(await Promise.all(attempts)).toEqual(times(count, () => null));
  };
  const first = times(2, (at) => send(lane.page, `/held-${at}`, "POST"));
  await expect.poll(held).toHaveLength(2);
  expect(await send(lane.page, "/surplus", "POST")).toBe("LIMIT");
  await approved(2, first);
  await approved(1, [send(lane.page, "/last", "POST")]);
  expect(await send(lane.page, "/surplus", "POST")).toBe("LIMIT");
  expect(await send(lane.page, "/still-reads")).toBeNull();
  await world.receiver.barrier();
  expect(["/held-0", "/held-1", "/last", "/surplus"].map(arrived)).toEqual([1, 1, 1, 0]);
});

test("a lane whose history is full ends, with a record that says why", async () => {
  const lane = await world.lane();
  const client = await rawClient(lane.lease.cdpUrl);
  for (let at = 0; at < 30; at++) client.socket.send(JSON.stringify({ id: at, method: `No.such${at}` }));
  await expect.poll(() => world.client.lanes()).toEqual([]);
  const { ended, refusals: listed } = await world.client.record(lane.id);
  expect(ended.reason).toBe("failed");
  expect(listed).toContainEqual(expect.objectContaining({ code: "LIMIT", subject: "history" }));
});

test("a tool call past the limit is refused while the others wait", async () => {
  const { lease } = await world.lane();
  const holder = new HostClient({ url: world.host.url, token: lease.token });
  // A page each, because a second navigation would end the first.
  const holds = times(2, (at) => world.receiver.hold({ path: `/slow/${at}` }));
  const calls = refusals(times(2, (at) => holder.tool("preview", { url: world.shop.url(`/slow/${at}`) })));
  const held = await Promise.all(holds.map((hold) => hold.arrived()));
  await expect(holder.tool("pages")).rejects.toMatchObject(LIMIT);
  for (const request of held) request.release();
  expect(await calls).toEqual([]);
});

test("a lane past its rate of requests sends nothing, and other lanes go on", async () => {
  const fast = await world.drive({ effects: "allow" });
  await exhaust(() => fast.page.goto(world.shop.url("/")));
  const other = await world.drive();
  await other.page.goto(world.shop.url("/"));
  expect([await send(fast.page, "/hasty"), await send(fast.page, "/hasty", "POST")]).toEqual([
    "LIMIT",
    "LIMIT",
  ]);
  expect(await send(other.page, "/calm")).toBeNull();
  await world.receiver.barrier();
  expect(["/hasty", "/calm"].map(arrived)).toEqual([0, 1]);
  expect(await world.client.effects(fast.id)).toMatchObject([{ state: "denied" }]);
});

test("a caller past its rate is refused with no write to the audit log, and can still renew and release", async () => {
  const lane = await world.lane();
  const holder = new HostClient({ url: world.host.url, token: lane.lease.token });
  const resume = await exhaust(() => world.client.lanes());
  const audited = vi.spyOn(AuditLog.prototype, "append");
  await expect(world.client.lanes()).rejects.toMatchObject(LIMIT);
  await expect(world.client.renew("lane-none", 1)).rejects.toMatchObject(LIMIT);
  expect(audited.mock.calls.map(([{ kind }]) => kind)).not.toContain("call.refused");

  expect(await holder.effects(lane.id)).toEqual([]);
  await world.client.renew(lane.id, lane.lease.epoch);
  await world.client.release(lane.id, lane.lease.epoch);
  resume();
});

test("strangers and earlier holders use up nobody's calls but their own", async () => {
  const lane = await world.lane();
  const { lease } = await world.client.handoff(lane.id, { epoch: lane.lease.epoch, to: "next" });
  const renew = (token) => new HostClient({ url: world.host.url, token }).renew(lane.id, lease.epoch);
  for (const token of ["wrong", lane.lease.token]) {
    const resume = await exhaust(() => expect(renew(token)).rejects.not.toMatchObject(LIMIT));
    await expect(renew(token)).rejects.toMatchObject(LIMIT);
    await renew(lease.token);
    resume();
  }
  await exhaust(() => rawClient(lease.cdpUrl));
  await expect(rawClient(lease.cdpUrl)).rejects.toThrow("429");
});

test("a console too many is refused, and one that sends too much is closed", async () => {
  const open = async (signedIn = true) => {
    const socket = new WebSocket(`${world.host.url.replace("http", "ws")}/console/socket`);
    await once(socket, "open");
    if (!signedIn) return socket;
    const code = new URL((await world.client.consoleLink()).url).hash.replace("#code=", "");
    const signIn = await fetch(`${world.host.url}/console/sign-in`, {
      method: "POST",
      body: JSON.stringify({ code }),
    });
    socket.send(JSON.stringify({ kind: "hello", ...(await signIn.json()) }));
    await once(socket, "message");
    return socket;
  };
  // It has shown no session, so it keeps no console out.
  await open(false);
  const sockets = [await open(), await open()];
  await expect(open()).rejects.toThrow("429");
  const closes = sockets.map(async (socket, at) => {
    socket.send("x".repeat([2000, 2 ** 20 + 1][at]));
    return (await once(socket, "close"))[0];
  });
  expect(await Promise.all(closes)).toEqual([4429, 1009]);
});

// Last, because it puts the host under a policy.
test("one actor cannot take all of a host's lanes", async () => {
  const admin = await administer(world.host);
  await admin.publish({ allow: [] }, { ada: { allow: [] } });
  const ada = await admin.pair("ada");
  const opening = times(2, () => ada.open({ name: "test", allow: [] }));
  expect(await refusals(opening)).toEqual([expect.stringContaining("An actor has at most 1 lanes")]);
  await world.lane({ allow: [] });
});
