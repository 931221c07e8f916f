import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { clientOf, lookup } from "../client.harness.ts";
import { startReceiver } from "../receiver.ts";

async function open() {
  const receiver = await startReceiver();
  onTestFinished(() => receiver.close());
  return receiver;
}

async function inFrontOf(handler, options = {}, allowH2 = true) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const upstream = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
  const receiver = await open();
  const site = await receiver.site("shop", { upstream, ...options });
  const get = (path, init?) => clientOf(receiver, { allowH2 })(site.url(path), init);
  const stages = (path) => receiver.journal({ path }).map(({ kind }) => kind);
  return { server, upstream, receiver, site, get, stages };
}

const echo = async (request, response) => {
  const { method, url, headers } = request;
  response.end(JSON.stringify({ method, url, headers, body: await text(request) }));
};

describe.each([
  ["HTTP/2", true],
  ["HTTP/1.1", false],
])("over %s", (_, h2) => {
  test("the upstream gets the request as its own, and a foreign origin stays foreign", async () => {
    const { get, site, upstream, stages } = await inFrontOf(echo, {}, h2);
    const headers = { origin: site.origin, referer: site.url("/form?a=1"), cookie: "a=1; b=2" };
    const body = new Blob(["x".repeat(300_000)]).stream();
    expect(
      await (await get("/o%2Fr?q=1", { method: "DELETE", headers, body, duplex: "half" })).json(),
    ).toMatchObject({
      method: "DELETE",
      url: "/o%2Fr?q=1",
      headers: {
        host: new URL(upstream).host,
        origin: upstream,
        referer: `${upstream}/form?a=1`,
        cookie: "a=1; b=2",
      },
      body: "x".repeat(300_000),
    });
    expect(stages("/o%2Fr")).toEqual(["request", "forwarded", "applied", "answered"]);
    const origin = "https://other.example";
    expect(await (await get("/", { headers: { origin } })).json()).toMatchObject({ headers: { origin } });
  });

  test("cookies, redirects and compressed bodies come back for the site", async () => {
    const { get, site, upstream } = await inFrontOf(
      (request, response) => {
        const location =
          request.url === "/away" ? `https://sso.example/?url=${upstream}/` : `${upstream}/home`;
        const cookies = ["a=1; Domain=127.0.0.1; Path=/", "b=2; Expires=Wed, 21 Oct 2099 07:28:00 GMT"];
        response.writeHead(302, {
          location,
          "set-cookie": cookies,
          "content-encoding": "gzip",
          "alt-svc": 'h2=":1"',
        });
        response.end(gzipSync("moved"));
      },
      {},
      h2,
    );
    const answer = await get("/");
    expect(answer.headers.getSetCookie()).toEqual([
      "a=1; Path=/",
      "b=2; Expires=Wed, 21 Oct 2099 07:28:00 GMT",
    ]);
    expect([answer.headers.get("location"), answer.headers.get("alt-svc")]).toEqual([
      site.url("/home"),
      null,
    ]);
    expect(await answer.text()).toBe("moved");
    expect((await get("/away")).headers.get("location")).toBe(`https://sso.example/?url=${upstream}/`);
  });

  test("answers without a body end", async () => {
    const { get } = await inFrontOf(
      (request, response) => response.writeHead(Number(request.url.slice(1))).end(),
      {},
      h2,
    );
    for (const [status, method] of [[204], [304], [200, "HEAD"]] as const) {
      const answer = await get(`/${status}`, { method });
      expect([answer.status, await answer.text()]).toEqual([status, ""]);
    }
  });

  test("a stream comes as it is written, and one that breaks does not look whole", async () => {
    let stream;
    const { get } = await inFrontOf((_request, response) => (stream = response).write("first"), {}, h2);
    const reader = (await get("/")).body!.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toBe("first");
    stream.destroy();
    await expect(reader.read()).rejects.toThrow(/terminated/);
  });
});

test("keepHost leaves the site's name in the headers", async () => {
  const { get, site } = await inFrontOf(echo, { keepHost: true });
  expect(await (await get("/", { headers: { origin: site.origin } })).json()).toMatchObject({
    headers: { host: new URL(site.origin).host, origin: site.origin, "x-forwarded-proto": "https" },
  });
});

test("a route goes before the upstream", async () => {
  const { get, site, stages } = await inFrontOf(echo);
  site.page("/mine", "mine");
  expect(await (await get("/mine")).text()).toBe("mine");
  expect(stages("/mine")).toEqual(["request", "applied", "answered"]);
});

test("only an upstream that answered has applied a request, and only one that was reached may have", async () => {
  let got = 0;
  const { get, server, stages } = await inFrontOf((request) => void (got++, request.socket.destroy()));
  expect((await get("/hangs-up", { method: "POST", body: "1" })).status).toBe(502);
  expect([got, stages("/hangs-up")]).toEqual([1, ["request", "forwarded", "answered"]]);
  await once(server.close(), "close");
  expect(await (await get("/down")).text()).toContain("ECONNREFUSED");
  expect(stages("/down")).toEqual(["request", "answered"]);
});

test("a hold keeps a request from the upstream, or the upstream's answer from the client", async () => {
  const got: string[] = [];
  const { get, receiver, stages } = await inFrontOf((request, response) =>
    response.end(String(got.push(request.url))),
  );
  const held = async (path, stage) => {
    const hold = receiver.hold({ pathPrefix: path }, stage);
    const leaving = new AbortController();
    const answer = get(path, { method: "POST", signal: leaving.signal }).then(
      (one) => one.text(),
      () => "lost",
    );
    return { ...(await hold.arrived()), answer, leaving };
  };
  const never = await held("/never", "before-apply");
  never.cut();
  const late = await held("/late", "before-apply");
  late.leaving.abort();
  await receiver.waitFor({ kind: "abandoned", path: "/late" });
  expect(got).toEqual([]);
  late.release();
  await receiver.waitFor({ kind: "applied", path: "/late" });
  const unheard = await held("/unheard", "before-answer");
  unheard.cut();
  const slow = await held("/slow", "before-answer");
  expect(got).toEqual(["/late", "/unheard", "/slow"]);
  slow.release();
  expect(await Promise.all([never.answer, unheard.answer, slow.answer])).toEqual(["lost", "lost", "3"]);
  expect(stages("/unheard")).toEqual(["request", "forwarded", "applied", "cut"]);
});

test("closing the receiver ends a request that the upstream never answers", async () => {
  const { get, receiver, server } = await inFrontOf(() => {});
  const answer = get("/").catch(() => "lost");
  const [request] = await once(server, "request");
  await Promise.all([once(request.socket, "close"), receiver.close()]);
  expect(await answer).toBe("lost");
});

test("an HTTPS upstream is verified, and is sent nothing unless it is trusted", async () => {
  const [behind, receiver] = await Promise.all([open(), open()]);
  const { origin: upstream } = await behind.site("app");
  const untrusted = await receiver.site("untrusted", { upstream });
  expect(await (await clientOf(receiver)(untrusted.url())).text()).toContain('"upstreamCa"');
  expect([...behind.journal({ kind: "request" }), ...receiver.journal({ kind: "forwarded" })]).toEqual([]);
  const trusted = await receiver.site("trusted", { upstream, upstreamCa: behind.ca, keepHost: true });
  expect((await clientOf(receiver)(trusted.url())).status).toBe(200);
  const socket = new WebSocket(trusted.socketUrl(), { ca: receiver.ca, lookup });
  socket.on("open", () => socket.send("hello")).on("error", () => {});
  expect(String((await once(socket, "message"))[0])).toBe("hello");
});

test("a WebSocket is the upstream's, with its protocol, its close code and its refusal", async () => {
  const { server, site, receiver, upstream } = await inFrontOf(echo);
  const verifyClient = ({ origin, req }) => origin === upstream && req.url === "/live?a=1";
  new WebSocketServer({ server, verifyClient, handleProtocols: () => "b" }).on("connection", (peer) => {
    peer.send("welcome");
    peer.on("message", (data: Buffer, binary) => peer.close(4001, `${String(data)} ${binary}`));
  });
  const connect = (origin) =>
    new WebSocket(site.socketUrl("/live?a=1"), ["a", "b"], { ca: receiver.ca, lookup, origin });
  const socket = connect(site.origin);
  expect([String((await once(socket, "message"))[0]), socket.protocol]).toEqual(["welcome", "b"]);
  socket.send("bye");
  expect((await once(socket, "close")).map(String)).toEqual(["4001", "bye false"]);
  expect(receiver.journal({ kind: "message" })).toMatchObject([{ path: "/live", bytes: 3 }]);
  await expect(once(connect("https://other.example"), "open")).rejects.toThrow(/401/);
  await once(server.close(), "close");
  await expect(once(connect(site.origin), "open")).rejects.toThrow(/502/);
  expect(receiver.journal({ kind: "answered" }).map(({ status }) => status)).toEqual([101, 401, 502]);
});

test.each(["localhost:8000", "http://127.0.0.1:8000/app", "ftp://127.0.0.1", "http://a:b@127.0.0.1", ""])(
  "the upstream %j is refused, and leaves the name free",
  async (upstream) => {
    const receiver = await open();
    await expect(receiver.site("shop", { upstream })).rejects.toThrow(/must be an origin/);
    expect((await receiver.site("shop")).name).toBe("shop");
  },
);

test("a mark takes its place among the requests", async () => {
  const { get, receiver } = await inFrontOf(echo);
  await get("/before");
  const { seq } = receiver.mark("now");
  await get("/after");
  expect(receiver.journal({ kind: "request", after: seq })).toMatchObject([{ path: "/after" }]);
  expect(receiver.journal({ name: "now" })).toMatchObject([{ kind: "mark", seq }]);
  expect(() => receiver.mark("")).toThrow(/needs a name/);
});
