import { once } from "node:events";
import { createServer } from "node:http";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test } from "vitest";
import { callHost, HostUnreachable } from "./call-host.ts";

test("a call to a host that never answers ends in time, also after a garbage collection", async () => {
  setFlagsFromString("--expose-gc");
  const server = createServer(() => runInNewContext("gc")()).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const host = { url: `http://127.0.0.1:${server.address().port}`, token: "none" };
  await expect(callHost(host, "/", {}, 300, new AbortController().signal)).rejects.toThrow(HostUnreachable);
});
