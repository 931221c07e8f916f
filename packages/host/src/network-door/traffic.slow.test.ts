import { randomBytes } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import {
  begin,
  call,
  deferred,
  listen,
  post,
  PROTOCOLS,
  passwordOf,
  startDoor,
  startSite,
  tunnel,
} from "./door.harness.ts";

describe.each(PROTOCOLS)("towards a server that speaks %s", (protocol) => {
  test("the path, headers and bodies pass byte for byte", async () => {
    const sent = randomBytes(3_000_000);
    const site = await startSite(protocol, async (request, response) => {
      response.setHeader("x-seen", JSON.stringify([request.headers.authorization, request.headers.range]));
      response.end(await buffer(request));
    });
    const door = await startDoor([site.origin]);
    const headers = { authorization: "Basic YTpi", range: "bytes=1-2" };
    const answer = await call(door, `${site.origin}//a/%2e/b?q='%zz`, { method: "PUT", headers, body: sent });
    expect(site.arrived).toEqual(["PUT //a/%2e/b?q='%zz"]);
    expect(answer.headers["x-seen"]).toBe('["Basic YTpi","bytes=1-2"]');
    expect(answer.bytes.equals(sent)).toBe(true);
    expect(door.outcomes).toEqual([{ kind: "answered", status: 200, heard: true }]);
  });

  test("compression, a range, 300 cookies and large headers are left alone", async () => {
    const zipped = gzipSync("hello");
    const cookies = Array.from({ length: 300 }, (_, at) => `c${at}=v; Expires=Wed, 21 Oct 2099 07:28:00 GMT`);
    const site = await startSite(protocol, (request, response) => {
      const big = request.headers["x-big"];
      response.writeHead(206, {
        "content-encoding": "gzip",
        "content-range": "bytes 0-24/99",
        "set-cookie": cookies,
        "x-big": big,
      });
      response.end(zipped);
    });
    const door = await startDoor([site.origin]);
    const big = "x".repeat(60_000);
    const answer = await call(door, site.origin, { headers: { "x-big": big } });
    expect(answer).toMatchObject({ status: 206, bytes: zipped });
    expect(answer.headers).toMatchObject({
      "content-encoding": "gzip",
      "content-range": "bytes 0-24/99",
      "set-cookie": cookies,
      "x-big": big,
    });
  });

  test("HEAD, 204 and 304 end without a body, and early hints do not end a request", async () => {
    const site = await startSite(protocol, (request, response) => {
      response.writeEarlyHints({ link: "</a.css>; rel=preload" });
      response
        .writeHead(Number(request.url!.slice(1)), request.method === "HEAD" ? { "content-length": 5 } : {})
        .end();
    });
    const door = await startDoor([site.origin]);
    expect(await call(door, `${site.origin}/200`, { method: "HEAD" })).toMatchObject({
      status: 200,
      text: "",
      headers: { "content-length": "5" },
    });
    expect(await call(door, `${site.origin}/204`)).toMatchObject({ status: 204, text: "" });
    expect(await call(door, `${site.origin}/304`)).toMatchObject({ status: 304, text: "" });
  });

  test("a server cannot forge the door's code or offer a way round it", async () => {
    const site = await startSite(protocol, (request, response) => {
      response.writeHead(403, { "Laneproof-Code": "ORIGIN_DENIED", "alt-svc": 'h3=":443"' });
      response.end(request.headers["proxy-authorization"] ?? "none");
    });
    const door = await startDoor([site.origin]);
    const answer = await call(door, site.origin, { headers: passwordOf(door) });
    expect(answer).toMatchObject({ status: 403, code: undefined, text: "none" });
    expect(answer.headers["alt-svc"]).toBeUndefined();
  });

  test("each piece of a stream arrives before the next is written, both ways", async () => {
    const site = await startSite(protocol, (request, response) => request.pipe(response));
    const door = await startDoor([site.origin]);
    const { upload, head } = await begin(door, site.origin, { method: "POST" });
    upload.write("one");
    const pieces = (await head).body[Symbol.asyncIterator]();
    expect(String((await pieces.next()).value)).toBe("one");
    upload.end("two");
    expect(String((await pieces.next()).value)).toBe("two");
  });

  test("a side that does not read holds the other back", async () => {
    const TOTAL = 96 * 2 ** 20;
    const chunk = Buffer.alloc(2 ** 16);
    const flood = (sink: NodeJS.WritableStream) => {
      const progress = { written: 0 };
      const more = () => {
        while (progress.written < TOTAL) {
          progress.written += chunk.length;
          if (!sink.write(chunk)) return void sink.once("drain", more);
        }
        sink.end();
      };
      more();
      return progress;
    };
    const download = deferred<{ written: number }>();
    const uploadArrived = deferred<AsyncIterable<Buffer>>();
    const site = await startSite(protocol, (request, response) =>
      request.method === "GET" ? download.resolve(flood(response)) : uploadArrived.resolve(request),
    );
    const door = await startDoor([site.origin]);
    const largestLead = async (source: AsyncIterable<Buffer>, progress: { written: number }) => {
      // The writer gets its chance to run ahead: until it stands still over a whole request through the door.
      for (let before = -1; before !== progress.written; await call(door, "http://elsewhere.test/"))
        before = progress.written;
      let [read, lead] = [0, 0];
      for await (const piece of source) lead = Math.max(lead, progress.written - (read += piece.length));
      expect(read).toBe(TOTAL);
      return lead;
    };

    const down = await begin(door, site.origin);
    down.upload.end();
    expect(await largestLead((await down.head).body, await download.promise)).toBeLessThan(TOTAL * 0.75);
    const uploaded = flood((await begin(door, site.origin, { method: "POST" })).upload);
    expect(await largestLead(await uploadArrived.promise, uploaded)).toBeLessThan(TOTAL * 0.75);
  });

  test("open streams never starve other requests", async () => {
    const site = await startSite(protocol, (request, response) =>
      request.url === "/events" ? response.write("data: 1\n\n") : response.end("ok"),
    );
    const door = await startDoor([site.origin]);
    for (let open = 0; open < 8; open += 1) {
      const { upload, head } = await begin(door, `${site.origin}/events`);
      upload.end();
      (await head).body.on("error", () => {});
    }
    expect((await post(door, site.origin)).text).toBe("ok");
  });

  test("a lane reuses its own connection, and never another lane's", async () => {
    const site = await startSite(protocol);
    const resumed: boolean[] = [];
    site.server.on("secureConnection", (socket) => resumed.push(socket.isSessionReused()));
    const [a, b] = [await startDoor([site.origin]), await startDoor([site.origin])];
    for (const door of [a, a, b, b]) await call(door, site.origin);
    expect(site.sockets).toHaveLength(2);
    expect(resumed).toEqual(protocol === "http" ? [] : [false, false]);
  });

  test("a WebSocket keeps its subprotocol and compression, and a refused handshake keeps its answer", async () => {
    const site = await startSite(protocol);
    const sockets = new WebSocketServer({
      noServer: true,
      perMessageDeflate: true,
      handleProtocols: () => "second",
    });
    site.server.on("upgrade", (request, socket, head) => {
      if (request.url === "/closed")
        return socket.end("HTTP/1.1 401 Unauthorized\r\nContent-Length: 2\r\n\r\nno");
      sockets.handleUpgrade(request, socket, head, (peer) =>
        peer.on("message", (data) => peer.send(data)).send("hello"),
      );
    });
    const door = await startDoor([site.origin]);
    const open = async (path: string) => {
      const url = new URL(site.origin.replace("http", "ws") + path);
      const socket = await tunnel(door, url);
      return new WebSocket(url, ["first", "second"], { createConnection: () => socket }).on(
        "error",
        () => {},
      );
    };

    const client = await open("/");
    expect(String((await once(client, "message"))[0])).toBe("hello");
    expect([client.protocol, client.extensions]).toEqual(["second", "permessage-deflate"]);
    const message = randomBytes(500_000);
    client.send(message);
    expect(message.equals((await once(client, "message"))[0])).toBe(true);
    client.close(4001);
    expect((await once(client, "close"))[0]).toBe(4001);

    const [, refusal] = await once(await open("/closed"), "unexpected-response");
    expect([refusal.statusCode, String(await buffer(refusal))]).toEqual([401, "no"]);
    expect(door.asked.map(({ purpose }) => purpose)).toEqual(["websocket", "websocket"]);
    expect(door.outcomes).toMatchObject([{ status: 101 }, { status: 401 }]);
  });
});

describe("towards an old or odd server", () => {
  async function answering(bytes: string | Buffer) {
    const { port } = await listen(net.createServer((socket) => socket.once("data", () => socket.end(bytes))));
    const origin = `http://site.test:${port}`;
    return { origin, door: await startDoor([origin]) };
  }

  test("a 100 Continue that nobody asked for does not lose an effect's answer", async () => {
    const { door, origin } = await answering(
      "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 201 Created\r\nContent-Length: 2\r\n\r\nok",
    );
    expect(await post(door, origin)).toMatchObject({ status: 201, text: "ok" });
  });

  test("a reason phrase in another alphabet does not lose the answer", async () => {
    const { door, origin } = await answering("HTTP/1.1 404 Не найдено\r\nContent-Length: 2\r\n\r\nno");
    expect(await call(door, origin)).toMatchObject({ status: 404, text: "no" });
  });

  test("a long body that ends with the connection arrives whole", async () => {
    const { door, origin } = await answering(`HTTP/1.0 200 OK\r\n\r\n${"x".repeat(5_000_000)}`);
    expect((await call(door, origin)).bytes.length).toBe(5_000_000);
  });

  test("a non-ASCII file name keeps its bytes, and a header that Connection names is kept, as Chromium heeds it", async () => {
    const name = 'attachment; filename="résumé 履歴.pdf"';
    const { door, origin } = await answering(
      `HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Disposition: ${name}\r\nConnection: x-hop\r\nX-Hop: 1\r\n\r\nok`,
    );
    const { headers } = await call(door, origin);
    expect(Buffer.from(headers["content-disposition"], "latin1").toString()).toBe(name);
    expect(headers["x-hop"]).toBe("1");
  });

  test.each([
    "no status line at all",
    "HTTP/1.1 200 OK\r\nContent-Ty",
    "HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n",
    "HTTP/1.1 101 Switching\r\n\r\n",
    "HTTP/1.1 099 Odd\r\n\r\n",
  ])("the answer %j gives 502", async (bytes) => {
    const { door, origin } = await answering(bytes);
    expect(await post(door, origin)).toMatchObject({ status: 502, code: "UPSTREAM_FAILED" });
    expect(door.outcomes).toMatchObject([{ kind: "lost" }]);
  });
});
