import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { LightAbortController } from "../../runtime/signals.ts";
import { call, deferred, post, siteKeys, startDoor } from "../door.harness.ts";
import { answer, block, data, frame, goAway, headers, reset, startRawHttp2 } from "./raw-server.harness.ts";
import { BadAnswer } from "../connection/server-connection.ts";
import { Upstream } from "../upstream.ts";

const OK = [":status", "200"] as const;
const [NO_ERROR, INTERNAL_ERROR, REFUSED_STREAM, CANCEL, HTTP_1_1_REQUIRED] = [0, 2, 7, 8, 13];
const fine = (id) => answer(id, [OK], ["fine"]);

/** `respond` answers every path but /fine. */
async function startServer(respond) {
  const server = await startRawHttp2(
    { key: siteKeys.private, cert: siteKeys.cert },
    (request) => (request.path === "/fine" ? fine(request.id) : respond(request.id, request)),
    "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 3\r\n\r\nold",
  );
  const upstream = new Upstream({ ca: [siteKeys.cert], isOwnPort: () => false });
  onTestFinished(() => (upstream.close(), server.close()));
  const [origin, hints] = [`https://localhost:${server.port}`, []];
  const get = (path = "/", signal = new LightAbortController()) =>
    upstream.send(
      { origin: new URL(origin), mayBePrivate: true, upgrade: false },
      {
        method: "GET",
        path,
        headers: [],
        body: undefined,
        upgrade: false,
        signal,
        leaving() {},
        earlyHints: (lines) => hints.push(lines),
      },
      "read",
    );
  return { ...server, origin, hints, get, read: async (path?) => text((await get(path)).body) };
}

test("every header line of an answer is kept, in its order", async () => {
  const lines = [
    ["etag", "1"],
    ["connection", "keep-alive"],
    ["upgrade", "h2,h2c"],
    ["etag", "2"],
    ["content-length", "1"],
    ["content-length", "9"],
    ["x-bytes", "\x80\t\xa0"],
    ["x-empty", ""],
    ["x-big", "]".repeat(70_000)],
  ];
  const server = await startServer((id) => [
    headers(id, [[":status", "100"]]),
    headers(id, [
      [":status", "103"],
      ["link", "</a> "],
    ]),
    answer(id, [OK, ["content-security-policy", " script-src 'none'; "], ...lines], ["fine"]),
  ]);
  const found = await server.get();
  expect(found.headers).toEqual([["content-security-policy", "script-src 'none';"], ...lines]);
  expect([await text(found.body), server.hints]).toEqual(["fine", [[["link", "</a>"]]]]);
});

test.each(
  Object.entries({
    trailers: (id) => [headers(id, [OK]), data(id, "fine"), headers(id, [["x", "1"]], true)],
    "padding and priority": (id) => [
      frame(1, 4 | 8 | 32, id, "\x02\0\0\0\0\x09\x88\0\0"),
      frame(0, 1 | 8, id, "\x02fine\0\0"),
    ],
    "a reset for its end": (id) => [headers(id, [OK]), data(id, "fine"), reset(id, NO_ERROR)],
    "a reset after its end": (id) => [fine(id), reset(id, CANCEL), data(id, "more")],
    "unknown frames": (id) => [frame(66, 0, id, "x"), frame(16, 0, 0, "x"), fine(id)],
    "frames of unopened streams": (id) => [fine(id + 100), reset(id + 100, CANCEL), fine(id)],
    "wrong settings": (id) => [frame(4, 0, 0, "\0\x02\0\0\0\x01\0\x05\0\0\0\x01"), frame(4, 1, 0), fine(id)],
  }),
)("an answer with %s is whole, and its connection serves on", async (_what, respond) => {
  const server = await startServer(respond);
  expect([await server.read(), await server.read(), server.sockets.length]).toEqual(["fine", "fine", 1]);
});

test.each(
  Object.entries({
    "a bad name": (id) => answer(id, [OK, ["X", "1"]], ["body"]),
    "a body before its head": (id) => [data(id, "body"), fine(id)],
    "only an interim head": (id) => headers(id, [[":status", "103"]], true),
    "a reset for a head": (id) => reset(id, NO_ERROR),
    "a push": (id) => [frame(5, 4, id, "\0\0\0\x02"), fine(id)],
    "an interrupted head": (id) => [frame(1, 0, id, "\x88"), data(id, "body", true)],
    "a head that never ends": (id) => [
      frame(1, 0, id),
      ...Array(17).fill(frame(9, 0, id, "a".repeat(16_000))),
    ],
    "a frame too long": (id) => frame(1, 5, id, block([OK, ["x", "a".repeat(20_000)]])),
    "a short reset": (id) => frame(3, 0, id, "x"),
    "a fault that only nghttp2 sees": () => frame(6, 0, 0, "short"),
  }),
)("an answer with %s is refused and not asked for again, and the next is read", async (_what, respond) => {
  const server = await startServer(respond);
  await server.read("/fine");
  await expect(server.get()).rejects.toThrow(BadAnswer);
  expect([await server.read("/fine"), server.arrived]).toEqual(["fine", ["GET /fine", "GET /", "GET /fine"]]);
});

test.each(
  Object.entries({
    "a reset": (id, socket) => socket.write(reset(id, INTERNAL_ERROR)),
    "a refusal": (id, socket) => socket.write(reset(id, REFUSED_STREAM)),
    "a hang-up": (_id, socket) => socket.end(),
    "bad trailers": (id, socket) => socket.write(headers(id, [["X", "1"]], true)),
    "more than its window": (id, socket) => socket.write(data(id, Buffer.alloc(2_200_000), true)),
  }),
)("a body that ends in %s does not look whole", async (_what, finish) => {
  const server = await startServer((id, { socket }) => {
    socket.write(Buffer.concat([headers(id, [OK]), data(id, "half")]));
    finish(id, socket);
  });
  const { body } = await server.get();
  await server.get("/fine");
  await expect(text(body)).rejects.toThrow();
});

test("the headers of a cancelled stream still count for the next answer's", async () => {
  const asked = deferred<number>();
  const remembered = block([["x-kept", "yes"]]).fill(0x40, 0, 1);
  const server = await startServer((id, { path }) =>
    path === "/"
      ? asked.resolve(id)
      : [headers(id - 2, remembered), headers(id, Buffer.from([0x88, 0xbe]), true)],
  );
  const signal = new LightAbortController();
  const cancelled = server.get("/", signal);
  await asked.promise;
  signal.abort(new Error("gone"));
  await expect(cancelled).rejects.toThrow();
  expect((await server.get("/next")).headers).toEqual([["x-kept", "yes"]]);
});

const REFUSALS = Object.entries({
  REFUSED_STREAM: (id) => reset(id, REFUSED_STREAM),
  GOAWAY: (id) => goAway(Math.max(id - 2, 0), NO_ERROR),
});

test.each(REFUSALS)("a read that meets %s is sent three times at most", async (name, refuse) => {
  let refusals = 2;
  const server = await startServer((id) => (refusals-- > 0 ? refuse(id) : fine(id)));
  expect(await server.read()).toBe("fine");
  refusals = Infinity;
  await expect(server.get()).rejects.toThrow(name);
  expect(server.arrived).toHaveLength(6);
});

test.each(REFUSALS)("an effect that meets %s is not-sent, and is not sent again", async (name, refuse) => {
  const server = await startServer(refuse);
  const door = await startDoor([server.origin]);
  expect((await post(door, server.origin)).text).toContain("safe to try again");
  expect(door.outcomes).toEqual([{ kind: "not-sent", reason: expect.stringContaining(name) }]);
  expect(server.arrived).toEqual(["POST /"]);
});

test.each(REFUSALS)(
  "an effect that meets %s after the server began to answer is lost",
  async (_name, refuse) => {
    const server = await startServer((id, { socket }) => {
      socket.end(Buffer.concat([headers(id, [[":status", "100"]]), refuse(id)]));
    });
    const door = await startDoor([server.origin]);
    await post(door, server.origin);
    expect(door.outcomes).toMatchObject([{ kind: "lost" }]);
  },
);

test("an effect whose answer is refused is lost", async () => {
  const server = await startServer((id) => answer(id, [OK, ["x", "\0"]]));
  const door = await startDoor([server.origin]);
  expect((await post(door, server.origin)).text).toContain("Do not repeat");
  expect([door.outcomes, server.arrived]).toMatchObject([[{ kind: "lost" }], ["POST /"]]);
});

test("an effect that a GOAWAY with an error still covers gets its answer", async () => {
  const server = await startServer((id) => [goAway(id, INTERNAL_ERROR), fine(id)]);
  expect((await post(await startDoor([server.origin]), server.origin)).text).toBe("fine");
});

test.each([
  ["a reset", "lost", (id) => reset(id, HTTP_1_1_REQUIRED)],
  ["a GOAWAY below it", "not-sent", () => goAway(0, HTTP_1_1_REQUIRED)],
  ["a GOAWAY that covers it", "lost", (id, { socket }) => void socket.end(goAway(id, HTTP_1_1_REQUIRED))],
])(
  "at HTTP_1_1_REQUIRED in %s a read is asked again, an effect is %s, and only that lane remembers",
  async (_how, kind, refuse) => {
    const server = await startServer(refuse);
    const [reader, writer] = [await startDoor([server.origin]), await startDoor([server.origin])];
    expect([(await call(reader, server.origin)).text, (await post(reader, server.origin)).text]).toEqual([
      "old",
      "old",
    ]);
    expect(server.arrived.splice(0)).toEqual(["GET /", "GET / HTTP/1.1", "POST / HTTP/1.1"]);
    await post(writer, `${server.origin}/first`);
    await post(writer, `${server.origin}/second`);
    expect(writer.outcomes).toMatchObject([{ kind }, { kind: "answered" }]);
    expect(server.arrived).toEqual(["POST /first", "POST /second HTTP/1.1"]);
  },
);
