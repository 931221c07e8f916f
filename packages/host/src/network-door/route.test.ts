import http from "node:http";
import net from "node:net";
import { networkInterfaces } from "node:os";
import { describe, expect, test } from "vitest";
import { call, listen, post, startDoor, startSite } from "./door.harness.ts";
import { planRoute } from "./route.ts";
import { parseProxySettings, proxyFor } from "./connection/upstream-proxy.ts";

// Planning a route opens no connection, so these addresses are only ever text.
describe("planning a route", () => {
  const PUBLIC = "93.184.216.34";
  const plan = (addresses: string[], { mayBePrivate = false, ownPort = false, env = {} } = {}) =>
    planRoute(
      { origin: new URL("https://a.site.test"), mayBePrivate, upgrade: false },
      { resolve: async () => addresses, isOwnPort: () => ownPort },
      parseProxySettings(env),
    );

  test.each([
    "127.0.0.2",
    "0.0.0.0",
    "10.1.2.3",
    "172.16.0.1",
    "192.168.1.1",
    "169.254.1.1",
    "100.64.0.1",
    "224.0.0.1",
    "::1",
    "::",
    "fe80::1%eth0",
    "fd00::1",
    "fec0::1",
    "::ffff:10.0.0.1",
    "::ffff:7f00:1",
    "::7f00:1",
    "64:ff9b::a00:1",
    "2002:a00:1::",
  ])("a wildcard never leads to %s, even among public addresses", async (address) => {
    await expect(plan([PUBLIC, address])).rejects.toMatchObject({ code: "ORIGIN_DENIED" });
  });

  test.each([PUBLIC, `::ffff:${PUBLIC}`, "2606:2800:220:1::1", "64:ff9b::5db8:d822"])(
    "a wildcard leads to the judged address %s and not to a name, through a proxy too",
    async (address) => {
      expect(await plan([address])).toEqual({ kind: "direct", addresses: [address] });
      expect(await plan([address], { env: { HTTPS_PROXY: "proxy.test:3128" } })).toMatchObject({
        kind: "tunnel",
        hosts: [address],
      });
    },
  );

  test("the host's own port is refused on every address of this machine, and on no other", async () => {
    const own = Object.values(networkInterfaces()).flatMap((list) => list!.map(({ address }) => address));
    for (const address of [...own, "0.0.0.0", "::", "127.9.9.9"]) {
      await expect(plan([address], { mayBePrivate: true, ownPort: true })).rejects.toThrow("own port");
    }
    expect(await plan([PUBLIC], { mayBePrivate: true, ownPort: true })).toMatchObject({ kind: "direct" });
  });
});

describe("an upstream proxy", () => {
  test.each([
    ["*", "https://a.test", false],
    ["x.test, .A.test", "https://b.a.test", false],
    ["a.test", "https://ba.test", true],
    ["a.test:8443", "https://a.test", true],
    ["a.test:443", "https://a.test", false],
    ["10.0.0.0/8", "https://10.1.1.1", false],
    ["[fd00::1]:443", "https://[fd00::1]", false],
    ["", "https://localhost", false],
    ["", "http://a.test", false],
  ])("with no_proxy=%j, %s goes through HTTPS_PROXY: %s", (exceptions, origin, proxied) => {
    const settings = parseProxySettings({ HTTPS_PROXY: "http://proxy.test", no_proxy: exceptions });
    expect(proxyFor(settings, new URL(origin)) !== undefined).toBe(proxied);
  });

  test("a setting that cannot be used is named, without its password", () => {
    expect(() => parseProxySettings({ https_proxy: "socks5://me:hunter2@proxy.test" })).toThrow(
      /^HTTPS_PROXY (?!.*hunter2)/,
    );
  });

  async function startProxy(sitePort: number, credentials: string) {
    const asked: string[] = [];
    const knows = (request: http.IncomingMessage) => {
      asked.push(`${request.method} ${request.url}`);
      return request.headers["proxy-authorization"] === `Basic ${btoa("me:p@ss")}`;
    };
    const server = http.createServer((request, response) =>
      response.writeHead(knows(request) ? 200 : 407).end("forwarded"),
    );
    server.on("connect", (request, socket) => {
      if (!knows(request)) return void socket.end("HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(net.connect(sitePort, "127.0.0.1").on("error", () => {})).pipe(socket);
    });
    const url = `http://${credentials}@127.0.0.1:${(await listen(server)).port}`;
    return { asked, env: { https_proxy: url, HTTP_PROXY: url } };
  }

  test.each(["https", "h2"] as const)(
    "carries %s by CONNECT and plain HTTP as it is, and alone sees the credentials",
    async (protocol) => {
      const site = await startSite(protocol, (request, response) =>
        response.end(request.headers["proxy-authorization"] ?? "none"),
      );
      const { asked, env } = await startProxy(site.port, "me:p%40ss");
      const plain = `http://site.test:${site.port}`;
      const door = await startDoor([site.origin, plain], { upstream: { env } });
      expect(await post(door, site.origin)).toMatchObject({ status: 200, text: "none" });
      expect(await call(door, `${plain}/a?b`)).toMatchObject({ status: 200, text: "forwarded" });
      expect(asked).toEqual([`CONNECT site.test:${site.port}`, `GET ${plain}/a?b`]);
      expect(door.lookups).toEqual([]);
    },
  );

  test("wrong credentials are named as the cause, and nothing is sent", async () => {
    const site = await startSite("h2");
    const { env } = await startProxy(site.port, "me:wrong");
    const door = await startDoor([site.origin], { upstream: { env } });
    expect((await post(door, site.origin)).text).toContain("answered 407; check the credentials");
    expect(door.outcomes).toMatchObject([{ kind: "not-sent" }]);
  });
});
