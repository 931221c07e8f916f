import { EventEmitter, once } from "node:events";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { connect as connectTcp, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startReceiver } from "@laneproof/receiver";
import { chromium } from "playwright-core";
import { afterAll, afterEach, beforeAll, onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import { HostClient } from "./client/host-client.ts";
import { startHost } from "./host.ts";

/** One host and one receiver for a test file, with the sites `shop` and `other`. Lanes end with their test. */
export function useHost(options = {}, start = startHost) {
  const world = {
    /** Opens a lane that may visit `shop`. */
    lane: (declaration = {}) =>
      world.client.open({
        name: "test",
        owner: "agent",
        allow: [world.shop.origin],
        ttlMs: 600_000,
        ...declaration,
      }),
    /** Opens a lane and connects stock Playwright to it. */
    async drive(declaration = {}) {
      const lane = await world.lane(declaration);
      return { ...lane, ...(await connect(lane.lease)) };
    },
    async folder() {
      return mkdtemp(join(world.root, "folder-"));
    },
  };
  beforeAll(async () => {
    world.root = await realpath(await mkdtemp(join(tmpdir(), "laneproof-test-")));
    world.stateDir = join(world.root, "state");
    world.receiver = await startReceiver();
    world.shop = await world.receiver.site("shop");
    world.other = await world.receiver.site("other");
    world.host = await start({ stateDir: world.stateDir, ca: [world.receiver.ca], ...options });
    world.client = new HostClient(world.host);
  });
  afterEach(async () => {
    for (const { id, epoch } of await world.client.lanes()) await world.client.release(id, epoch);
  });
  afterAll(async () => {
    await world.host?.close();
    await world.receiver?.close();
    await rm(world.root, { recursive: true, force: true });
  });
  return world;
}

export async function connect(lease) {
  const browser = await chromium.connectOverCDP(lease.cdpUrl);
  const [context] = browser.contexts();
  return { browser, context, page: context.pages()[0] };
}

/** The host runs in this process, so this moves its clock on by `ms`, until the test ends. */
export function advanceClock(ms) {
  const now = Date.now.bind(Date);
  const spy = vi.spyOn(Date, "now").mockImplementation(() => now() + ms);
  onTestFinished(() => spy.mockRestore());
}

/** A `timeoutMs` for a tool call that runs out when the test calls `expire`, however slow the machine is. */
export function timeoutOnCue() {
  const [timeoutMs, real, timers] = [90_000, setTimeout, []];
  const spy = vi.spyOn(globalThis, "setTimeout").mockImplementation((fire, ms, ...args) => {
    const timer = real(fire, ms, ...args);
    if (ms > timeoutMs - 10_000 && ms <= timeoutMs) timers.push({ timer, fire: () => fire(...args) });
    return timer;
  });
  onTestFinished(() => spy.mockRestore());
  const expire = () => {
    spy.mockRestore();
    for (const { timer, fire } of timers) {
      clearTimeout(timer);
      fire();
    }
  };
  return { timeoutMs, expire };
}

/** A port that refuses connections. It is the near end of an open connection, so no other process can be given it. */
export async function deadPort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const socket = connectTcp({ port: server.address().port, host: "127.0.0.1", localAddress: "127.0.0.1" });
  await once(socket, "connect");
  onTestFinished(() => void (socket.end(), server.close()));
  return socket.localPort;
}

const LOADED = "document.readyState === 'complete' || new Promise((done) => addEventListener('load', done))";

/** A CDP client that sends exactly what it is told to. */
export async function rawClient(cdpUrl) {
  const socket = new WebSocket(cdpUrl, { maxPayload: 0 });
  await once(socket, "open");
  const replies = new EventEmitter().setMaxListeners(0);
  const messages = [];
  let lastId = 0;
  socket.on("message", (bytes: Buffer) => {
    const message = JSON.parse(bytes.toString());
    messages.push(message);
    if (message.id !== undefined) replies.emit(String(message.id), message);
  });
  const closed = once(socket, "close").then(([code, reason]) => ({ code, reason: String(reason) }));
  const send = async (method, params = {}, sessionId?) => {
    const id = ++lastId;
    socket.send(JSON.stringify({ id, method, params, sessionId }));
    const { result, error } = await new Promise((resolve) => replies.once(String(id), resolve));
    if (error) throw new Error(error.message);
    return result;
  };
  /** Attaches to the lane's first page. */
  const page = async () => {
    const target = (await send("Target.getTargets")).targetInfos.find(({ type }) => type === "page");
    const { sessionId } = await send("Target.attachToTarget", { targetId: target.targetId, flatten: true });
    const inPage = (method, params = {}) => send(method, params, sessionId);
    // `Page.navigate` answers before the new document is in place, and input sent until then may never be answered.
    const goto = async (url) => {
      await inPage("Page.navigate", { url });
      await inPage("Runtime.evaluate", { expression: LOADED, awaitPromise: true });
    };
    return { ...target, sessionId, send: inPage, goto };
  };
  return { socket, messages, closed, send, page };
}
