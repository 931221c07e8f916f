import { once } from "node:events";
import type { ServerResponse } from "node:http";
import type { Http2Session } from "node:http2";
import net from "node:net";
import { buffer } from "node:stream/consumers";
import { LaneproofError } from "@laneproof/core";
import { describe, expect, test, vi, onTestFinished } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import {
  begin,
  call,
  deferred,
  listen,
  NETWORK_ERROR,
  post,
  type Protocol,
  PROTOCOLS,
  startDoor,
  startSite,
  tunnel,
} from "./door.harness.ts";

/** A site that answers nothing by itself, apart from /now. */
async function startHoldingSite(protocol: Protocol) {
  const held: ServerResponse[] = [];
  const site = await startSite(protocol, (request, response) =>
    request.url === "/now" ? response.end("now") : request.resume().on("end", () => held.push(response)),
  );
  const nth = async (at: number) => {
    await expect.poll(() => held.length).toBeGreaterThan(at);
    return held[at]!;
  };
  return { ...site, nth };
}

describe.each(PROTOCOLS)("towards a server that speaks %s", (protocol) => {
  test("an effect whose connection dies is lost and not sent again, while a read is tried again", async () => {
    const site = await startHoldingSite(protocol);
    const door = await startDoor([site.origin]);
    const killUnder = async (at: number) => {
      await site.nth(at);
      for (const socket of site.sockets) socket.destroy();
    };

    await call(door, `${site.origin}/now`);
    const [effect] = await Promise.all([post(door, `${site.origin}/save`), killUnder(0)]);
    expect(effect).toMatchObject({
      status: 502,
      code: "UPSTREAM_FAILED",
      text: expect.stringContaining("Do not repeat"),
    });
    expect(door.outcomes[1]).toMatchObject({ kind: "lost" });

    await call(door, `${site.origin}/now`);
    const [read] = await Promise.all([
      call(door, `${site.origin}/list`),
      killUnder(1),
      site.nth(2).then((r) => r.end("again")),
    ]);
    expect(read.text).toBe("again");
    expect(site.arrived).toEqual(["GET /now", "POST /save", "GET /now", "GET /list", "GET /list"]);
  });

  test("a late answer is heard after the page gave up, and after the door was shut", async () => {
    const site = await startHoldingSite(protocol);
    const listening = vi.spyOn(net.Server.prototype, "listen");
    const door = await startDoor([site.origin]);
    const servers = [...listening.mock.contexts];
    listening.mockRestore();
    for (const at of [0, 1]) {
      const { upload, giveUp } = await begin(door, site.origin, { method: "POST" });
      upload.end("change");
      const response = await site.nth(at);
      if (at === 0) giveUp();
      else {
        door.shut();
        // Its port is not tried, since another process may have it by now.
        expect(servers.map((server) => server.listening)).toEqual([false]);
      }
      await expect.poll(() => door.asked[at]!.abandoned.aborted).toBe(true);
      response.writeHead(201).end();
      await expect.poll(() => door.outcomes[at]).toEqual({ kind: "answered", status: 201, heard: false });
    }
  });

  test.each(["GET", "HEAD"])("a %s that the page gave up is ended at the server", async (method) => {
    const site = await startHoldingSite(protocol);
    const door = await startDoor([site.origin]);
    const { upload, giveUp } = await begin(door, site.origin, { method });
    upload.end();
    const response = await site.nth(0);
    const closed = once("stream" in response ? (response.stream as net.Socket) : response, "close");
    giveUp();
    await closed;
    await expect.poll(() => door.outcomes).toMatchObject([{ kind: "lost" }]);
  });

  test("an upload that the page broke off never looks whole to the server", async () => {
    const begun = deferred();
    const whole = deferred<boolean>();
    const site = await startSite(protocol, (request) => {
      request.once("data", () => begun.resolve()).on("error", () => {});
      request.on("aborted", () => whole.resolve(false)).on("end", () => whole.resolve(true));
    });
    const door = await startDoor([site.origin]);
    const { upload, giveUp } = await begin(door, site.origin, { method: "POST" });
    upload.write("half");
    await begun.promise;
    giveUp();
    expect(await whole.promise).toBe(false);
    await expect.poll(() => door.outcomes).toMatchObject([{ kind: "lost" }]);
  });

  test("an effect is lost at its deadline, and a read has none", async () => {
    const site = await startHoldingSite(protocol);
    const door = await startDoor([site.origin], { effectDeadlineMs: 50 });
    const read = call(door, site.origin);
    const poll = await site.nth(0);
    expect((await post(door, site.origin)).status).toBe(502);
    expect(door.outcomes).toEqual([{ kind: "lost", reason: "no answer within 0.05 s" }]);
    poll.end("news");
    expect((await read).text).toBe("news");
  });

  test("cut ends reads and WebSockets on both sides, and an admitted effect still gets its answer", async () => {
    const site = await startHoldingSite(protocol);
    const sockets = new WebSocketServer({ server: site.server as never });
    const door = await startDoor([site.origin]);
    const url = new URL(site.origin.replace("http", "ws"));
    const socket = await tunnel(door, url);
    const client = new WebSocket(url, { createConnection: () => socket });
    const [[peer]] = await Promise.all([once(sockets, "connection"), once(client, "open")]);
    const stream = await begin(door, site.origin);
    stream.upload.end();
    (await site.nth(0)).write("data: 1\n\n");
    const streamed = buffer((await stream.head).body);
    const poll = call(door, site.origin);
    await site.nth(1);
    const effect = post(door, site.origin);
    await site.nth(2);

    const ends = [peer, client, await site.nth(0), await site.nth(1)].map((side) => once(side, "close"));
    door.cut();
    await Promise.all([
      ...ends,
      expect(streamed).rejects.toThrow(),
      expect(poll).rejects.toThrow(NETWORK_ERROR),
    ]);
    (await site.nth(2)).end("saved");
    expect((await effect).text).toBe("saved");
    expect((await call(door, `${site.origin}/now`)).text).toBe("now");
  });

  test("close settles what is still in flight before it resolves", async () => {
    const site = await startHoldingSite(protocol);
    const door = await startDoor([site.origin]);
    (await begin(door, site.origin, { method: "POST" })).upload.end("change");
    await site.nth(0);
    await door.close();
    expect(door.outcomes).toMatchObject([{ kind: "lost" }]);
    await expect.poll(() => site.sockets.every((socket) => socket.destroyed)).toBe(true);
  });

  test("a permit that objects at the last moment lets nothing out", async () => {
    const site = await startSite(protocol);
    const leaving = vi.fn().mockImplementationOnce(() => {
      throw new LaneproofError("STALE_EPOCH", "Control has moved on.");
    });
    const door = await startDoor([site.origin], { permit: { leaving } });
    expect(await post(door, `${site.origin}/stale`)).toMatchObject({ status: 409, code: "STALE_EPOCH" });
    await post(door, `${site.origin}/current`);
    expect(site.arrived).toEqual(["POST /current"]);
    expect(door.outcomes).toMatchObject([{ kind: "not-sent" }, { kind: "answered" }]);
  });

  test("an effect does not set out on an idle connection that has died unnoticed", async () => {
    const site = await startSite(protocol);
    const relay = await listen(
      net.createServer((socket) =>
        socket.pipe(net.connect(site.port, "127.0.0.1").on("error", () => {})).pipe(socket),
      ),
    );
    const origin = site.origin.replace(String(site.port), String(relay.port));
    const door = await startDoor([origin]);
    await call(door, origin);
    const forgotten = relay.sockets[0]!;
    forgotten
      .unpipe()
      .once("data", () => forgotten.resetAndDestroy())
      .resume();
    const now = performance.now.bind(performance);
    const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + 1500);
    onTestFinished(() => clock.mockRestore());
    expect((await post(door, origin)).status).toBe(200);
    expect(site.arrived).toEqual(["GET /", "POST /"]);
  });
});

test("effects in flight at a GOAWAY get their answers, and arrive once", async () => {
  const site = await startHoldingSite("h2");
  const session = once(site.server, "session");
  const door = await startDoor([site.origin]);
  const effects = [post(door, `${site.origin}/a`), post(door, `${site.origin}/b`)];
  const held = [await site.nth(0), await site.nth(1)];
  ((await session)[0] as Http2Session).close();
  await call(door, `${site.origin}/now`);
  for (const response of held) response.end("saved");
  expect(await Promise.all(effects)).toMatchObject([{ text: "saved" }, { text: "saved" }]);
  expect(site.arrived.toSorted()).toEqual(["GET /now", "POST /a", "POST /b"]);
});

test("an effect to a server that hangs up during the handshake is not-sent", async () => {
  const { port } = await listen(net.createServer((socket) => socket.destroy()));
  const door = await startDoor([`https://site.test:${port}`]);
  expect(await post(door, `https://site.test:${port}`)).toMatchObject({
    status: 502,
    text: expect.stringContaining("Nothing was sent"),
  });
  expect(door.outcomes).toMatchObject([{ kind: "not-sent" }]);
});

test("an effect that the page gave up while it was held never leaves", async () => {
  const site = await startSite("h2");
  const door = await startDoor([site.origin], { beforeAdmit: ({ abandoned }) => once(abandoned, "abort") });
  const { upload, giveUp } = await begin(door, site.origin, { method: "POST" });
  upload.end("change");
  await expect.poll(() => door.asked).toHaveLength(1);
  giveUp();
  await expect.poll(() => door.outcomes).toMatchObject([{ kind: "not-sent" }]);
  expect([door.lookups, site.sockets]).toEqual([[], []]);
});

test.each(["http", "h2"] as const)(
  "the gate reads a body up to its limit, and a longer one is still sent whole (%s)",
  async (protocol) => {
    const site = await startSite(protocol, async (request, response) =>
      response.end(String((await buffer(request)).length)),
    );
    const read: unknown[] = [];
    const door = await startDoor([site.origin], {
      beforeAdmit: async (request) => read.push((await request.body(100_000))?.length),
    });
    for (const size of [0, 100_000, 100_001, 900_000]) {
      expect((await post(door, site.origin, Buffer.alloc(size))).text).toBe(String(size));
    }
    expect(read).toEqual([0, 100_000, undefined, undefined]);
  },
);
