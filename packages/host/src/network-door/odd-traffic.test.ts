import { randomBytes } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { promptingScheme } from "../http/password-prompts.ts";
import { AnswerBody } from "./connection/answer-body.ts";
import { begin, call, deferred, listen, post, startDoor, startSite, tunnel } from "./door.harness.ts";

/** One of the browser's HTTP/1.1 connections. `ask` sends a request on it. */
async function connectionTo(door, origin: string) {
  const url = new URL(origin);
  const socket = (await tunnel(door, url)).on("error", () => {});
  const agent = Object.assign(new http.Agent({ keepAlive: true, maxSockets: 1 }), {
    createConnection: () => socket,
  });
  const ask = async (method: string, path: string, body?: Buffer) => {
    const request = http.request({ agent, method, path, headers: { host: url.host } }).on("error", () => {});
    return (await once(request.end(body), "response"))[0];
  };
  return { socket, ask };
}

test("the browser's own headers arrive behind 1,500 of a page's", async () => {
  const site = await startSite("http", (request, response) => response.end(request.rawHeaders.at(-1)));
  Object.assign(site.server, { maxHeadersCount: 0 });
  const own = Object.fromEntries(Array.from({ length: 1500 }, (_, at) => [`x-${at}`, "1"]));
  const { text } = await call(await startDoor([site.origin]), site.origin, {
    headers: { ...own, cookie: "a=b" },
  });
  expect(text).toBe("a=b");
});

test("an HTTP/2 server that accepts an upload before reading it still gets all of it", async () => {
  const arrived = deferred<number>();
  const site = await startSite("h2", (request) => {
    const { stream } = request as typeof request & { stream };
    let bytes = 0;
    stream.on("data", (chunk) => (bytes += chunk.length)).on("close", () => arrived.resolve(bytes));
    stream.respond({ ":status": 202 }, { endStream: true });
  });
  expect((await post(await startDoor([site.origin]), site.origin, Buffer.alloc(3_000_000))).status).toBe(202);
  expect(await arrived.promise).toBe(3_000_000);
});

test("the request after an early answer is answered while that upload goes on", async () => {
  const [upload, delivered] = [deferred<http.IncomingMessage>(), [] as string[]];
  const site = await startSite("http", (request, response) => {
    if (request.url === "/next") return response.end("next");
    response.writeHead(202, { "content-length": 0 }).flushHeaders();
    return upload.resolve(request);
  });
  const door = await startDoor([site.origin], {
    beforeAdmit: (request) => request.body(30_000_000),
    permit: { delivered: (how) => delivered.push(how) },
  });
  const { ask } = await connectionTo(door, site.origin);
  await buffer(await ask("POST", "/", Buffer.alloc(20_000_000)));
  expect(String(await buffer(await ask("POST", "/next")))).toBe("next");
  expect(delivered).toEqual(["whole"]);
  expect((await buffer(await upload.promise)).length).toBe(20_000_000);
  await expect.poll(() => delivered).toEqual(["whole", "whole"]);
});

test.each(["ODD", "FLUSH"])(
  "the method %s closes the idle connections of its own origin only",
  async (method) => {
    const [site, other] = [await startSite("https"), await startSite("https")];
    const door = await startDoor([site.origin, other.origin]);
    const [idle, asking, elsewhere] = await Promise.all(
      [site, site, other].map((one) => connectionTo(door, one.origin)),
    );
    for (const { ask } of [idle, asking, elsewhere]) await buffer(await ask("GET", "/"));
    const [answer] = await Promise.all([asking.ask(method, "/"), once(idle.socket, "close")]);
    expect(answer.statusCode).toBe(421);
    expect((await elsewhere.ask("GET", "/")).statusCode).toBe(200);
    expect(site.arrived).toEqual(["GET /", "GET /"]);
  },
);

test("a server's promise of idle time does not outlast the machine's sleep", async () => {
  const site = await startSite("http", (_request, response) =>
    response.setHeader("keep-alive", "timeout=20").end(),
  );
  const door = await startDoor([site.origin]);
  await call(door, site.origin);
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 3_600_000);
  onTestFinished(() => clock.mockRestore());
  await post(door, site.origin);
  expect(site.sockets).toHaveLength(2);
});

test("of a flood of early hints, only the first are passed on", async () => {
  const site = await startSite("https", (_request, response) => {
    for (let sent = 0; sent < 100; sent += 1) response.writeEarlyHints({ link: "</a>; rel=preload" });
    response.end();
  });
  const { upload, head } = await begin(await startDoor([site.origin]), site.origin);
  let hints = 0;
  upload.on("headers", () => (hints += 1)).end();
  expect([(await head).status, hints]).toEqual([200, 8]);
});

test.each([
  ["Upgrade : WebSocket \nconnection: keep-alive, Upgrade\njunk\n", "HTTP/1.1 101"],
  ["Connection: Upgrade\r\n", "HTTP/1.1 502"],
  ["Upgrade: h2c\r\nConnection: Upgrade\r\n", "HTTP/1.1 502"],
  ["Upgrade: websocket\r\nConnection: close\r\n", "HTTP/1.1 502"],
])("for a 101 with %j, a WebSocket gets %j", async (lines, start) => {
  const { port } = await listen(
    net.createServer((socket) => socket.once("data", () => socket.end(`HTTP/1.1 101 OK\r\n${lines}\r\n`))),
  );
  const url = new URL(`http://site.test:${port}`);
  const socket = await tunnel(await startDoor([url.origin]), url);
  socket.write(`GET / HTTP/1.1\r\nHost: ${url.host}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n`);
  expect(String(await buffer(socket)).slice(0, 12)).toBe(start);
});

test.each([
  ["HTTP/1.0 200 Connection established\nProxy-agent : old\njunk\n\n", "ok"],
  ["HTTP/1.1 200 OK\r\nContent-Length: 5\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n", "ok"],
  ["SSH-2.0-OpenSSH\r\n", "answered CONNECT with no valid head"],
  ["", "answered CONNECT with no valid head"],
])("after an upstream proxy's %j, an effect gets %j", async (bytes, text) => {
  const site = await startSite("h2");
  const proxy = net.createServer((socket) =>
    socket.once("data", () => {
      if (text !== "ok") return void socket.end(bytes);
      socket.write(bytes);
      socket.pipe(net.connect(site.port, "127.0.0.1").on("error", () => {})).pipe(socket);
    }),
  );
  const env = { https_proxy: `http://127.0.0.1:${(await listen(proxy)).port}` };
  expect((await post(await startDoor([site.origin], { upstream: { env } }), site.origin)).text).toContain(
    text,
  );
});

test("a small piece of a body does not keep the bytes around it in memory", () => {
  const [body, arrived] = [new AnswerBody(() => {}), Buffer.alloc(65_536)];
  body.add(arrived.subarray(0, 1));
  expect(body.read().buffer === arrived.buffer).toBe(false);
});

test("many tiny pieces that wait for a reader are joined, and none is lost", async () => {
  const [body, sent] = [new AnswerBody(() => {}), randomBytes(100_000)];
  body.add(Buffer.alloc(65_536));
  for (const byte of sent) body.add(Buffer.of(byte));
  body.finish();
  const pieces = [];
  await once(body.on("data", (piece) => pieces.push(piece)).resume(), "end");
  expect(pieces.length).toBeLessThan(1000);
  expect(Buffer.concat(pieces).subarray(65_536).equals(sent)).toBe(true);
});

test("a challenge whose quote never closes is read in linear time", () => {
  expect(promptingScheme(`Basic realm="${'\\"'.repeat(500_000)}`)).toBe("Basic");
});
