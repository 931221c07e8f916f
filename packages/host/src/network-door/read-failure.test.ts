import net from "node:net";
import tls from "node:tls";
import { generate } from "selfsigned";
import { expect, test } from "vitest";
import { deadPort } from "../host.harness.ts";
import { call, listen, NETWORK_ERROR, post, siteKeys, startDoor, startSite } from "./door.harness.ts";

/** A server that does this to each connection, once it has sent something. */
async function raw(act, scheme = "http") {
  const { port } = await listen(net.createServer((socket) => socket.once("data", () => act(socket))));
  return `${scheme}://site.test:${port}`;
}
const answering = (bytes, scheme?) => raw((socket) => socket.end(bytes), scheme);

async function expired() {
  const keys = await generate([{ name: "commonName", value: "site.test" }], {
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate: new Date(2020, 0),
    notAfterDate: new Date(2021, 0),
    extensions: [
      { name: "basicConstraints", cA: true },
      { name: "subjectAltName", altNames: [{ type: 2, value: "site.test" }] },
    ],
  });
  const { port } = await listen(tls.createServer({ key: keys.private, cert: keys.cert }));
  return [`https://site.test:${port}`, { ca: [keys.cert] }];
}

const noSuchName = () => Promise.reject(Object.assign(new Error("getaddrinfo"), { code: "ENOTFOUND" }));
const proxyAt = (port) => ({ env: { HTTPS_PROXY: `http://127.0.0.1:${port}` } });

test.each([
  ["ERR_CONNECTION_REFUSED", "has started", async () => [`http://site.test:${await deadPort()}`]],
  ["ERR_NAME_NOT_RESOLVED", "host name", async () => ["https://site.test:8443", { resolve: noSuchName }]],
  ["ERR_NAME_NOT_RESOLVED", "no address", async () => ["http://site.test:8080", { resolve: async () => [] }]],
  ["ERR_EMPTY_RESPONSE", "safe to try again", async () => [await answering("")]],
  ["ERR_CONNECTION_RESET", "did not answer", async () => [await raw((socket) => socket.resetAndDestroy())]],
  ["ERR_CONNECTION_CLOSED", "Nothing was sent", async () => [await answering("", "https")]],
  [
    "ERR_SSL_PROTOCOL_ERROR",
    "not reached",
    async () => [await answering("HTTP/1.1 400 No\r\n\r\n", "https")],
  ],
  ["ERR_INVALID_HTTP_RESPONSE", "not valid HTTP", async () => [await answering("no status line\r\n\r\n")]],
  [
    "ERR_RESPONSE_HEADERS_MULTIPLE_CONTENT_LENGTH",
    "lengths",
    async () => [await answering("HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab")],
  ],
  ["ERR_UNEXPECTED_PROXY_AUTH", "407", async () => [await answering("HTTP/1.1 407 Who\r\n\r\n")]],
  ["ERR_CERT_AUTHORITY_INVALID", "--ca", async () => [(await startSite("h2")).origin, { ca: [] }]],
  [
    "ERR_CERT_COMMON_NAME_INVALID",
    "not trusted",
    async () => [`https://b.test:${(await startSite("h2")).port}`],
  ],
  ["ERR_CERT_DATE_INVALID", "expired", expired],
  [
    "ERR_PROXY_CONNECTION_FAILED",
    "HTTPS_PROXY",
    async () => ["https://site.test:8443", proxyAt(await deadPort())],
  ],
  [
    "ERR_TUNNEL_CONNECTION_FAILED",
    "answered 403",
    async () => ["https://site.test:8443", proxyAt(new URL(await answering("HTTP/1.1 403 No\r\n\r\n")).port)],
  ],
])("a read fails as %s, for a reason with %j, while an effect gets 502", async (error, words, prepare) => {
  const [origin, upstream] = await prepare();
  const door = await startDoor([origin], { upstream: { ca: [siteKeys.cert], ...upstream } });
  await expect(call(door, origin)).rejects.toThrow(NETWORK_ERROR);
  expect(door.refusals).toEqual([]);
  expect(await post(door, origin)).toMatchObject({ status: 502, code: "UPSTREAM_FAILED" });
  expect(door.failures).toEqual([{ error, message: expect.stringContaining(words), followsChange: false }]);
});

test.each([
  ["Content-Length: 9\r\n\r\nhalf", "ERR_CONTENT_LENGTH_MISMATCH"],
  ["Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n", "ERR_INCOMPLETE_CHUNKED_ENCODING"],
])("a body that breaks off after %j is reported", async (rest, error) => {
  const origin = await answering(`HTTP/1.1 200 OK\r\n${rest}`);
  const door = await startDoor([origin]);
  await expect(call(door, origin)).rejects.toThrow();
  expect(door.failures).toMatchObject([{ error, message: expect.stringContaining("broke off") }]);
});

test("the permit decides, and not the method", async () => {
  const origin = await answering("");
  const doorWith = (permit) => startDoor([origin], { permit });
  await expect(post(await doorWith({ kind: "read" }), origin)).rejects.toThrow(NETWORK_ERROR);
  expect((await call(await doorWith({ kind: "effect" }), origin)).status).toBe(502);
  expect((await call(await doorWith({ followsEffect: true }), origin)).status).toBe(502);
});

test("a read that the lane itself ends is not reported", async () => {
  const site = await startSite("http", () => door.cut());
  const door = await startDoor([site.origin]);
  await expect(call(door, site.origin)).rejects.toThrow(NETWORK_ERROR);
  expect(door.failures).toEqual([]);
});
