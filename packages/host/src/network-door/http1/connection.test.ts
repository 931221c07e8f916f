import { once } from "node:events";
import net from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { begin, call, deferred, listen, post, startDoor, startSite } from "../door.harness.ts";

/** A server that keeps its connections open, and gives these bytes for each request. */
async function answering(bytes: string) {
  const { port, sockets } = await listen(
    net.createServer((socket) => socket.on("data", () => socket.write(bytes))),
  );
  const origin = `http://site.test:${port}`;
  return { origin, sockets, door: await startDoor([origin]) };
}

test.each([
  ["", 1],
  ["Content-Length: 2\r\n", 2],
])("after the further line %j, two reads take %i connections", async (line, connections) => {
  const { door, origin, sockets } = await answering(`HTTP/1.1 200 OK\r\nContent-Length: 2\r\n${line}\r\nok`);
  expect([(await call(door, origin)).text, (await call(door, origin)).text]).toEqual(["ok", "ok"]);
  expect(sockets).toHaveLength(connections);
});

test("bytes that come on an idle connection end it, and answer nothing", async () => {
  const { door, origin, sockets } = await answering("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok");
  await call(door, origin);
  sockets[0].write("HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nevil");
  await once(sockets[0], "close");
  expect((await post(door, origin)).text).toBe("ok");
});

test.each([
  [2500, 1],
  [3500, 2],
])(
  "a server promises 5 s, and after %i ms of silence an effect takes connection %i",
  async (ms, connections) => {
    const { door, origin, sockets } = await answering(
      "HTTP/1.1 204 OK\r\nKeep-Alive: timeout=5, max=9\r\n\r\n",
    );
    const start = performance.now();
    const clock = vi.spyOn(performance, "now").mockReturnValue(start);
    onTestFinished(() => clock.mockRestore());
    await call(door, origin);
    clock.mockReturnValue(start + ms);
    expect((await post(door, origin)).status).toBe(204);
    expect(sockets).toHaveLength(connections);
  },
);

test("a server that accepts an upload before reading it still gets all of it", async () => {
  const arrived = deferred<Promise<Buffer>>();
  const site = await startSite("http", (request, response) => {
    response.writeHead(202, { "content-length": 0 }).flushHeaders();
    arrived.resolve(buffer(request));
  });
  await post(await startDoor([site.origin]), site.origin, Buffer.alloc(20_000_000));
  expect(await arrived.promise).toHaveLength(20_000_000);
});

test("a first request has the usual names, and effects in flight stay single when the protocol changes", async () => {
  const [held, names] = [deferred<() => void>(), [] as string[]];
  const site = await startSite("https", (request, response) => {
    names.push(...request.rawHeaders);
    if (request.method === "POST") held.resolve(() => response.end("saved"));
    else response.end();
  });
  const door = await startDoor([site.origin]);
  const headers = { authorization: "a", "x-csrftoken": "b", "sec-ch-ua": "c", "x-requested-with": "d" };
  const { upload, head } = await begin(door, site.origin, { method: "POST", headers });
  upload.end("change");
  const answer = await held.promise;
  const read = upload.session.request({ ":path": "/" }).end();
  const [, lastStream] = await once(upload.session, "goaway");
  answer();
  expect(String(await buffer((await head).body))).toBe("saved");
  expect(lastStream).toBe(read.id);
  await call(door, site.origin, { headers: { "x-MY-own": "e" } });
  expect(site.arrived).toEqual(["POST /", "GET /", "GET /"]);
  expect(names).toEqual(
    expect.arrayContaining([
      "Host",
      "Authorization",
      "X-CSRFToken",
      "sec-ch-ua",
      "X-Requested-With",
      "x-MY-own",
    ]),
  );
});

test.each(["http", "https"] as const)(
  "over %s, the bytes before a break reach the browser",
  async (protocol) => {
    const site = await startSite(protocol, (_request, response) =>
      response
        .writeHead(200, { "content-length": 400_000 })
        .write("x".repeat(300_000), () => response.socket.end()),
    );
    const { upload, head } = await begin(await startDoor([site.origin]), site.origin);
    upload.end();
    let bytes = 0;
    const { body } = await head;
    await once(
      body.on("data", (chunk) => (bytes += chunk.length)),
      "error",
    );
    expect(bytes).toBe(300_000);
  },
);
