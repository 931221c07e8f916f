import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { startDelayRelay } from "./delay-relay.ts";

test("an answer takes a round trip, and on a new connection two", async () => {
  const echo = createServer((socket) => socket.pipe(socket)).listen(0, "127.0.0.1");
  await once(echo, "listening");
  const relay = await startDelayRelay(echo.address().port, 40);
  onTestFinished(() => relay.close().then(() => void echo.close()));

  let start = performance.now();
  const socket = connect(relay.port, "127.0.0.1");
  for (const least of [80, 40]) {
    socket.write("ping");
    expect(String(await once(socket, "data"))).toBe("ping");
    expect(performance.now() - start).toBeGreaterThanOrEqual(least);
    start = performance.now();
  }
  await once(socket.end().resume(), "close");
});
