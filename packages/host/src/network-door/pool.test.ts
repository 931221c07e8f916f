import { once } from "node:events";
import { constants } from "node:http2";
import net from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { LightAbortController } from "../runtime/signals.ts";
import { call, deferred, listen, post, startDoor, startSite } from "./door.harness.ts";
import { IdleLimit } from "./idle-limit.ts";
import { Pool } from "./pool.ts";

/** Stops the pool's clocks, and returns the function that moves them on. */
function stopClocks() {
  vi.useFakeTimers({ toFake: ["performance", "Date"] });
  onTestFinished(() => void vi.useRealTimers());
  return (ms: number) => void vi.advanceTimersByTime(ms);
}

test("an effect trusts half of the longest idle time that was survived, and of the shortest that was not", () => {
  const limit = new IdleLimit();
  const after = (step) => (step(), limit.trustedMs);
  expect([
    limit.trustedMs,
    after(() => limit.stillOpen(6000)),
    after(() => limit.stillOpen(60_000)),
    after(() => limit.ended(5000)),
    after(() => limit.ended(30_000)),
  ]).toEqual([0, 3000, 10_000, 2500, 2500]);
});

test("effects reuse an idle HTTP/1.1 connection by what the server has let another survive, but not after a sleep", async () => {
  const both = deferred();
  const site = await startSite("http", async (_request, response) => {
    if (site.arrived.length === 2) both.resolve();
    await both.promise;
    // A slow answer is no reason to close the spare connection of a server that has served two at once.
    if (site.arrived.length === 4) await new Promise((resolve) => setTimeout(resolve, 300));
    response.end();
  });
  const door = await startDoor([site.origin]);
  const pass = stopClocks();
  await Promise.all([call(door, site.origin), call(door, site.origin)]);
  const connectionsAfter = async (ms) => (pass(ms), await post(door, site.origin), site.sockets.length);
  expect([await connectionsAfter(0), await connectionsAfter(9000), await connectionsAfter(6000)]).toEqual([
    2, 3, 3,
  ]);
  vi.setSystemTime(Date.now() + 3_600_000);
  expect(await connectionsAfter(2000)).toBe(4);
});

test("an idle time at which a connection was found dead is not trusted again", async () => {
  const site = await startSite("http", (request, response) =>
    request.url === "/dead" && request.socket === site.sockets[0] ? request.socket.destroy() : response.end(),
  );
  const door = await startDoor([site.origin]);
  const pass = stopClocks();
  for (const [ms, path] of [
    [0, "/"],
    [20_000, "/"],
    [3000, "/dead"],
  ]) {
    pass(ms);
    await call(door, site.origin + path);
  }
  pass(3000);
  await post(door, site.origin);
  expect(site.sockets).toHaveLength(3);
});

test("a spare idle connection does not keep an effect from a server that serves one at a time", async () => {
  let turn: Promise<unknown> = Promise.resolve();
  const { port } = await listen(
    net.createServer((socket) => {
      const serve = () =>
        socket.on("data", () => socket.write("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"));
      turn = turn.then(() => once(serve(), "close")).catch(() => {});
    }),
  );
  const origin = `http://site.test:${port}`;
  const door = await startDoor([origin]);
  const pass = stopClocks();
  await call(door, origin);
  pass(2000);
  expect((await post(door, origin, "")).text).toBe("ok");
});

test("over HTTP/2 an effect waits for a ping only at first contact, and after a silence that is not trusted", async () => {
  const site = await startSite("h2");
  let pings = 0;
  site.server.on("session", (session) => session.on("ping", () => pings++));
  const door = await startDoor([site.origin]);
  const pass = stopClocks();
  const pingsAfter = async (ms) => (pass(ms), await post(door, site.origin), pings);
  expect([await pingsAfter(0), await pingsAfter(9000), await pingsAfter(4000)]).toEqual([1, 2, 2]);
});

test("an effect goes over HTTP/1.1 if the server demands that before the effect has left", async () => {
  const site = await startSite("h2", (request, response) => response.end(request.httpVersion));
  site.server.on("session", (session) => session.goaway(constants.NGHTTP2_HTTP_1_1_REQUIRED));
  const door = await startDoor([site.origin]);
  expect([(await post(door, site.origin)).text, site.arrived]).toEqual(["1.1", ["POST /"]]);
});

test("a first burst to an HTTPS server starts six handshakes at once", () => {
  const dial = vi.fn(() => deferred<never>().promise);
  const pool = new Pool(new URL("https://site.test"), dial);
  for (let at = 0; at < 9; at++) void pool.checkout(new LightAbortController(), true);
  pool.close();
  expect(dial).toHaveBeenCalledTimes(6);
});

test("of a first burst's connections to an HTTP/2 server, one is kept", async () => {
  const site = await startSite("h2");
  const all = deferred();
  const door = await startDoor([site.origin], {
    beforeAdmit: () => (door.asked.length === 3 ? all.resolve() : all.promise),
  });
  await Promise.all([1, 2, 3].map(() => call(door, site.origin)));
  await expect.poll(() => site.sockets.filter(({ closed }) => !closed).length).toBe(1);
});
