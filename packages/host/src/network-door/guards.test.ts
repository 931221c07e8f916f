import { createHash } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { describe, expect, test } from "vitest";
import {
  call,
  deferred,
  doorCertificate,
  post,
  siteKeys,
  passwordOf,
  startDoor,
  startSite,
  tunnel,
} from "./door.harness.ts";
import { parseCertificates } from "../http/certificates.ts";

describe.each(["http", "h2"] as const)("over %s", (protocol) => {
  test("a refusal is a readable answer, and costs no look-up or connection", async () => {
    const site = await startSite(protocol);
    const door = await startDoor([]);
    const refusal = await call(door, site.origin, { headers: { origin: "https://page.test" } });
    expect(refusal).toMatchObject({
      status: 403,
      code: "ORIGIN_DENIED",
      text: expect.stringContaining(site.origin),
    });
    expect(refusal.headers).toMatchObject({
      "cache-control": "no-store",
      "access-control-allow-origin": "https://page.test",
    });
    expect((await call(door, site.origin, { method: "HEAD" })).code).toBe("ORIGIN_DENIED");
    expect([door.lookups, site.sockets]).toEqual([[], []]);
  });

  test("a gate that breaks denies, and its error stays private", async () => {
    const site = await startSite(protocol);
    const door = await startDoor([site.origin], { beforeAdmit: () => Promise.reject(new Error("secret")) });
    expect(await call(door, site.origin)).toMatchObject({
      status: 500,
      code: "INTERNAL",
      text: expect.not.stringContaining("secret"),
    });
    expect(site.sockets).toEqual([]);
  });

  test("a request must name the origin that it is sent to", async () => {
    const site = await startSite(protocol);
    const door = await startDoor([site.origin]);
    const header = protocol === "h2" ? ":authority" : "host";
    for (const host of [`other.test:${site.port}`, "site.test", `a@site.test:${site.port}`]) {
      const { code } = await call(door, site.origin, { headers: { [header]: host } }).catch((error) => error);
      // Node 24's HTTP/2 ends the session over a user name, before the door is asked.
      const earlier = protocol === "h2" && host.includes("@") ? ["ERR_HTTP2_SESSION_ERROR"] : [];
      expect(["ORIGIN_DENIED", ...earlier]).toContain(code);
    }
    await call(door, `${site.origin}/named`, { headers: { [header]: `SITE.test:${site.port}` } });
    expect(site.arrived).toEqual(["GET /named"]);
  });

  test("a wildcard does not lead to loopback, though the full name does", async () => {
    const site = await startSite(protocol);
    const wild = await startDoor([site.origin.replace("site.test", "*.test")]);
    expect(await post(wild, site.origin)).toMatchObject({ status: 403, code: "ORIGIN_DENIED" });
    expect(wild).toMatchObject({ outcomes: [{ kind: "not-sent" }], refusals: [{ code: "ORIGIN_DENIED" }] });
    expect(site.sockets).toEqual([]);
    expect((await post(await startDoor([site.origin]), site.origin)).status).toBe(200);
  });
});

test("nothing happens upstream while the gate is still thinking", async () => {
  const site = await startSite("h2");
  const approval = deferred();
  const door = await startDoor([site.origin], {
    beforeAdmit: ({ method }) => method === "POST" && approval.promise,
  });
  const effect = post(door, site.origin);
  await expect.poll(() => door.asked).toHaveLength(1);
  await call(door, "https://elsewhere.test/");
  expect([door.lookups, site.sockets]).toEqual([[], []]);
  approval.resolve();
  expect((await effect).status).toBe(200);
  expect(door.lookups).toEqual(["site.test"]);
});

test("the host's own port is out of reach under every name, even when allowed", async () => {
  const api = await startSite("http");
  const origins = ["site.test", "localhost", "a.localhost", "127.0.0.1", "[::ffff:7f00:1]"].map(
    (host) => `http://${host}:${api.port}`,
  );
  const door = await startDoor(origins, { upstream: { isOwnPort: (port) => port === api.port } });
  for (const origin of origins) expect((await call(door, `${origin}/`)).text).toContain("own port");
  expect(api.sockets).toEqual([]);
  expect((await call(await startDoor(origins), `${origins[2]}/`)).text).toBe("ok");
});

test.each([
  ["site.test", [], "DEPTH_ZERO_SELF_SIGNED_CERT"],
  ["other.test", [siteKeys.cert], "ERR_TLS_CERT_ALTNAME_INVALID"],
])("a bad certificate for %s is refused with the reason", async (host, ca, reason) => {
  const site = await startSite("h2");
  const origin = `https://${host}:${site.port}`;
  const door = await startDoor([origin], { upstream: { ca } });
  expect(await post(door, origin)).toMatchObject({ status: 502, text: expect.stringContaining(reason) });
  expect(door).toMatchObject({ outcomes: [{ kind: "not-sent" }], refusals: [{ code: "UPSTREAM_FAILED" }] });
  expect(site.arrived).toEqual([]);
});

test("a certificate for an address is checked against that address", async () => {
  const site = await startSite("h2");
  const origin = `https://127.0.0.1:${site.port}`;
  expect((await call(await startDoor([origin]), origin)).text).toBe("ok");
});

test("garbage on the port, in a tunnel and inside TLS leaves the door working", async () => {
  const site = await startSite("h2");
  const door = await startDoor([site.origin]);
  const noise = (seed: number) => createHash("shake256", { outputLength: 300 }).update(String(seed)).digest();
  const preface = Buffer.from("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
  const samples = [
    "",
    "GET / HTTP/1.1\r\nHost: a\r\n\r\n",
    "GET http://[/ HTTP/1.0\r\n\r\n",
    "OPTIONS * HTTP/1.1\r\nHost: a\r\n\r\n",
    "CONNECT :::: HTTP/1.1\r\n\r\n",
    "CONNECT a.test:1 HTTP/1.1\r\n\r\n\x16\x03",
    "CONNECT a.test:1 HTTP/1.1\r\n\r\nCONNECT b.test:1 HTTP/1.1\r\n\r\n",
    "GET http://a.test/ HTTP/1.1\r\nHost: a.test\r\nConnection: upgrade\r\nUpgrade: h2c\r\n\r\n",
    "POST http://a.test/ HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
    ...[1, 2].flatMap((seed) => [
      noise(seed),
      Buffer.concat([preface, noise(seed)]),
      Buffer.concat([Buffer.of(0x16), noise(seed)]),
    ]),
  ];
  const ways = [
    async () => net.connect(door.port, "127.0.0.1"),
    () => tunnel(door, new URL("http://a.test:1")),
    () => tunnel(door, new URL("https://a.test:1")),
    () => tunnel(door, new URL("https://a.test:1"), "h2"),
  ];
  for (const way of ways) {
    for (const sample of samples) {
      const socket = await way();
      const sent =
        typeof sample === "string"
          ? sample.replace("\r\n", `\r\nProxy-Authorization: ${passwordOf(door)["proxy-authorization"]}\r\n`)
          : sample;
      await once(socket.end(sent).resume(), "close").catch(() => {});
    }
  }
  expect((await call(door, site.origin)).text).toBe("ok");
  expect(site.arrived).toEqual(["GET /"]);
});

test.each([
  "POST http://site.test:PORT/ HTTP/1.1\r\nHost: site.test:PORT\r\nContent-Length: 0",
  "CONNECT site.test:PORT HTTP/1.1",
  "GET http://site.test:PORT/ HTTP/1.1\r\nHost: site.test:PORT\r\nConnection: upgrade\r\nUpgrade: websocket",
])("whoever lacks the door's own password is challenged, and the gate never hears of %j", async (head) => {
  const site = await startSite("http");
  const [door, other] = [await startDoor([site.origin]), await startDoor([site.origin])];
  for (const shown of ["", `\r\nProxy-Authorization: ${passwordOf(other)["proxy-authorization"]}`]) {
    const socket = net.connect(door.port, "127.0.0.1");
    socket.write(`${head.replaceAll("PORT", String(site.port))}${shown}\r\n\r\n`);
    expect(Buffer.concat(await socket.toArray()).toString()).toMatch(/^HTTP\/1.1 407 /);
  }
  expect([door.asked, site.sockets]).toEqual([[], []]);
});

test("a PEM file gives its certificates, or says what is wrong with it", () => {
  expect(parseCertificates(`# two\r\n${siteKeys.cert}\n${doorCertificate}`, "ca.pem")).toHaveLength(2);
  expect(() => parseCertificates("", "ca.pem")).toThrow("ca.pem holds no certificate");
  expect(() => parseCertificates(siteKeys.private, "ca.pem")).toThrow(
    "holds a private key and no certificate",
  );
  expect(() => parseCertificates(`${siteKeys.cert}\n${doorCertificate.slice(0, 200)}`, "ca.pem")).toThrow(
    "Certificate 2 in ca.pem",
  );
});
