import { once } from "node:events";
import net from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { call, deferred, listen, post, PROTOCOLS, startDoor, startSite } from "./door.harness.ts";
import { queuedResolver } from "./dns-queue.ts";
import { LightAbortController } from "../runtime/signals.ts";

test.each(PROTOCOLS.flatMap((protocol) => [66_000, 100_000].map((bytes) => [protocol, bytes] as const)))(
  "over %s, a whole answer of %i bytes is passed on, though the server closes before the page is given it",
  async (protocol, bytes) => {
    const site = await startSite(protocol, async (request, response) => {
      await buffer(request);
      const { stream, socket } = request as typeof request & { stream };
      response.writeHead(200, { "content-length": bytes });
      if (protocol === "h2") stream.session.close();
      response.end(Buffer.alloc(bytes), () => protocol === "h2" || socket.end());
    });
    // A door that keeps its side open until it has passed the answer on never lets this happen, and that is right too.
    const closed = (): Promise<unknown> =>
      site.sockets[0].closed
        ? Promise.resolve()
        : once(site.sockets[0], "close", { signal: AbortSignal.timeout(500) });
    const door = await startDoor([site.origin], { permit: { ended: () => closed().then(String, String) } });
    expect((await post(door, `${site.origin}/save`)).bytes).toHaveLength(bytes);
  },
);

test("a read on a long-silent HTTP/2 connection also asks whether its server is still there", async () => {
  const site = await startSite("h2");
  const door = await startDoor([site.origin]);
  const [[session]] = await Promise.all([once(site.server, "session"), call(door, site.origin)]);
  const real = performance.now.bind(performance);
  const later = vi.spyOn(performance, "now").mockImplementation(() => real() + 20_000);
  onTestFinished(() => later.mockRestore());
  const [, { text }] = await Promise.all([once(session, "ping"), call(door, site.origin)]);
  expect(text).toBe("ok");
});

test("a read on an HTTP/2 connection that has died in silence moves to a new one", async () => {
  const site = await startSite("h2");
  const pipes = [];
  const middle = await listen(
    net.createServer((near) => {
      const far = net.connect(site.port, "127.0.0.1").on("error", () => {});
      pipes.push(() => near.unpipe(far));
      near.pipe(far).pipe(near);
    }),
  );
  const origin = `https://site.test:${middle.port}`;
  const door = await startDoor([origin]);
  await call(door, origin);
  pipes[0]();
  const real = performance.now.bind(performance);
  const later = vi.spyOn(performance, "now").mockImplementation(() => real() + 20_000);
  onTestFinished(() => later.mockRestore());
  expect((await call(door, `${origin}/again`)).text).toBe("ok");
  expect([pipes.length, site.arrived]).toEqual([2, ["GET /", "GET /again"]]);
});

test("a lane has two look-ups out at most, shares equal ones, and drops the rest when it ends", async () => {
  const [asked, slow, closed] = [[], deferred<string[]>(), new LightAbortController()];
  const resolve = queuedResolver((name) => (asked.push(name), slow.promise), closed);
  const answers = Promise.allSettled(["a", "a", "b", "c"].map(resolve));
  closed.abort(new Error("closed"));
  slow.resolve(["127.0.0.1"]);
  expect((await answers).map(({ status }) => status)).toEqual([
    "fulfilled",
    "fulfilled",
    "fulfilled",
    "rejected",
  ]);
  expect(asked).toEqual(["a", "b"]);
});
