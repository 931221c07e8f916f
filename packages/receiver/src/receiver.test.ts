import { createHash, X509Certificate } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect } from "node:net";
import { connect as connectTls } from "node:tls";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { WebSocket } from "ws";
import { clientOf, lookup } from "./client.harness.ts";
import { startReceiver, type Receiver } from "./index.ts";

let receiver: Receiver;
beforeEach(async () => {
  receiver = await startReceiver();
});
afterEach(() => receiver.close());

const kinds = (filter = {}) => receiver.journal(filter).map((entry) => entry.kind);

describe.each([
  { title: "HTTP/2", options: {}, allowH2: true, protocol: "h2" },
  { title: "HTTP/1.1 by the client's choice", options: {}, allowH2: false, protocol: "http/1.1" },
  { title: "HTTP/1.1 by the site's choice", options: { http2: false }, allowH2: true, protocol: "http/1.1" },
  { title: "plain HTTP", options: { scheme: "http" as const }, allowH2: false, protocol: "http/1.1" },
])("over $title", ({ options, allowH2, protocol }) => {
  async function shop() {
    const site = await receiver.site("shop", options);
    const saved: string[] = [];
    site.route("POST /save", async (request) => Response.json(saved.push(await request.text())));
    const fetch = clientOf(receiver, { allowH2 });
    const save = (init = {}) => fetch(site.url("/save"), { method: "POST", body: "draft", ...init });
    return { site, saved, fetch, save };
  }

  test("a request's stages are journalled in order, without its secrets", async () => {
    const { site, fetch } = await shop();
    const headers = { cookie: "sid=s3cret; s3cret", authorization: "Bearer s3cret" };
    const response = await fetch(site.url("/any?x=1"), { method: "POST", headers, body: "s3cret" });
    expect(await response.text()).toContain("<h1>laneproof receiver</h1>");
    expect(receiver.journal()).toMatchObject([
      { seq: 1, site: "shop", kind: "connection" },
      { seq: 2, kind: "request", path: "/any", query: "?x=1", connection: 1, protocol, cookies: ["sid", ""] },
      { seq: 3, kind: "applied", request: 2 },
      { seq: 4, kind: "answered", request: 2, status: 200 },
    ]);
    expect(JSON.stringify(receiver.journal())).not.toContain("s3cret");
  });

  test("a held request is applied only on release, and the next one passes", async () => {
    const { saved, save } = await shop();
    const hold = receiver.hold({ path: "/save" });
    const first = save({ body: "first" });
    const held = await hold.arrived();
    await save({ body: "second" });
    expect(saved).toEqual(["second"]);
    held.release({ delayMs: 5 });
    expect(await (await first).json()).toBe(2);
  });

  test.each([
    ["before-apply", [], ["request", "cut"]],
    ["before-answer", ["draft"], ["request", "applied", "cut"]],
  ] as const)("a cut at %s fails the client and shows what was applied", async (stage, applied, stages) => {
    const { saved, save } = await shop();
    const hold = receiver.hold({ method: "POST" }, stage);
    const failure = save().catch((error) => error);
    (await hold.arrived()).cut();
    expect(await failure).toBeInstanceOf(Error);
    expect(saved).toEqual(applied);
    expect(kinds({ path: "/save" })).toEqual(stages);
  });

  test("a request whose client left is still applied on release, and never answered", async () => {
    const { saved, save } = await shop();
    const hold = receiver.hold({ path: "/save" });
    const client = new AbortController();
    save({ signal: client.signal }).catch(() => {});
    const held = await hold.arrived();
    client.abort();
    await receiver.waitFor({ kind: "abandoned" });
    held.release();
    await receiver.waitFor({ kind: "applied" });
    await receiver.barrier();
    expect(saved).toEqual(["draft"]);
    expect(kinds({ path: "/save" })).toEqual(["request", "abandoned", "applied"]);
  });

  test("an answer streams, with each of its cookies on a line of its own", async () => {
    const { site, fetch } = await shop();
    const { readable, writable } = new TransformStream();
    const headers = ["a=1", "b=2"].map((cookie) => ["set-cookie", cookie]);
    site.route("/events", () => new Response(readable, { headers }));
    const response = await fetch(site.url("/events"));
    expect(response.headers.getSetCookie()).toEqual(["a=1", "b=2"]);
    void writable.getWriter().write(Buffer.from("one"));
    expect(Buffer.from((await response.body!.getReader().read()).value).toString()).toBe("one");
  });

  test("a WebSocket echoes unless its path has a handler", async () => {
    const { site } = await shop();
    site.websocket("/hello", (peer, request) => peer.send(new URL(request.url).search));
    const open = (path) => new WebSocket(site.socketUrl(path), { ca: receiver.ca, lookup });
    expect(String(await once(open("/hello?you"), "message").then(([data]) => data))).toBe("?you");
    const socket = open("/echo");
    await once(socket, "open");
    socket.send("ping");
    expect(String((await once(socket, "message"))[0])).toBe("ping");
    expect(kinds({ path: "/echo" })).toEqual(["request", "answered", "message"]);
  });
});

test("the newest route wins, and a route that throws is a 500", async () => {
  const site = await receiver.site("shop");
  const fetch = clientOf(receiver);
  site.page("/a/*", "old");
  site.redirect("GET /a/b", "/c", 307);
  site.route("/broken", () => Promise.reject(new Error("oops")));
  expect((await fetch(site.url("/a/b"))).headers.get("location")).toBe("/c");
  expect(await (await fetch(site.url("/a/b"), { method: "PUT" })).text()).toBe("old");
  const broken = await fetch(site.url("/broken"));
  expect([broken.status, await broken.text()]).toEqual([500, expect.stringContaining("oops")]);
});

test("a folder serves its own files and none above it", async () => {
  const site = await receiver.site("shop", { host: "127.0.0.1" });
  const fetch = clientOf(receiver);
  site.folder("/static", new URL("site/", import.meta.url));
  const page = await fetch(site.url("/static/default-page.html"));
  expect([page.status, page.headers.get("content-type")]).toEqual([200, "text/html; charset=utf-8"]);
  expect((await fetch(site.url("/static/..%2Findex.ts"))).status).toBe(404);
  expect((await fetch(site.url("/static/missing.js"))).status).toBe(404);
});

test("spki is the hash of the key that every site presents", async () => {
  for (const name of ["a", "b"]) {
    const { port, host } = await receiver.site(name);
    const socket = connectTls({ port, host: "127.0.0.1", servername: host, ca: receiver.ca });
    await once(socket, "secureConnect");
    const { publicKey } = new X509Certificate(socket.getPeerCertificate().raw);
    socket.destroy();
    const der = publicKey.export({ type: "spki", format: "der" });
    expect(createHash("sha256").update(der).digest("base64")).toBe(receiver.spki);
  }
});

test("bare connections and datagrams are journalled by port before the barrier, which adds none", async () => {
  const targets = [await receiver.site("shop"), await receiver.listener("stun")];
  await receiver.site("quiet");
  const udp = createSocket("udp4");
  for (const { port } of targets) {
    await new Promise((sent) => udp.send("abc", port, "127.0.0.1", sent));
    const socket = connect(port, "127.0.0.1");
    await once(socket, "connect");
    socket.resetAndDestroy();
  }
  udp.close();
  await receiver.barrier();
  for (const { name } of targets) {
    expect(kinds({ site: name }).slice(0, 2).sort()).toEqual(["connection", "datagram"]);
    expect(kinds({ site: name }).slice(2)).toEqual(["barrier"]);
  }
  expect(kinds({ site: "quiet" })).toEqual(["barrier"]);
});

test("a wait ends at its deadline or when the receiver closes, and says what it waited for", async () => {
  await expect(receiver.waitFor({ path: "/never" }, { timeoutMs: 1 })).rejects.toThrow(/1 ms.*\/never/);
  const waiting = expect(receiver.hold({ path: "/never" }).arrived()).rejects.toThrow(/closed.*\/never/);
  await receiver.close();
  await waiting;
});

test("bad names and routes are refused with the fix", async () => {
  const site = await receiver.site("shop");
  await expect(receiver.listener("shop")).rejects.toThrow("Choose another name");
  await expect(receiver.site("My Shop")).rejects.toThrow("lowercase letters");
  expect(() => site.page("save", "")).toThrow('Write "/path"');
});
