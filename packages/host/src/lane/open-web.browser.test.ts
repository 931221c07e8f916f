import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeEach, expect, test } from "vitest";
import { callHost } from "../client/call-host.ts";
import { connect, useHost } from "../host.harness.ts";
import { administer, EVERYTHING } from "../policy/policy.harness.ts";
import { toolsOf } from "../tools/tools.harness.ts";

/** It counts as public, and is only ever named to the proxy. */
const PUBLIC = "3ffe::1";
const arrived: string[] = [];
const tunnels = new Set<string>();

// One server on loopback is the upstream proxy, and every site behind it.
const server = createServer(({ method, url, headers }, response) => {
  const { host, pathname, searchParams } = new URL(url, `http://${headers.host}`);
  if (pathname !== "/favicon.ico") arrived.push(`${method} ${host.replace(/:\d+/, "")}${pathname}`);
  const [to, frame] = [searchParams.get("to"), searchParams.get("frame")];
  response.writeHead(to ? 302 : 200, {
    "content-type": "text/html",
    "set-cookie": "seen=1; Max-Age=600",
    connection: "close",
    ...(to && { location: to }),
  });
  response.end(`<title>${host}</title>${frame ? `<iframe src="${frame}"></iframe>` : ""}`);
});
server.on("connect", ({ url }, socket) => {
  tunnels.add(url);
  socket.write("HTTP/1.1 200 OK\r\n\r\n");
  server.emit("connection", socket);
});
await once(server.listen(0, "127.0.0.1"), "listening");
const { port } = server.address();
const at = (name, path = "/") => `http://${name}:${port}${path}`;

let rebound = false;
const resolve = async (name) => {
  if (name === "mixed.test") return [PUBLIC, "127.0.0.1"];
  return name.endsWith("corp.test") || (name === "rebound.test" && rebound) ? ["127.0.0.1"] : [PUBLIC];
};
const proxy = at("127.0.0.1");
const world = useHost({ resolve, env: { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: "corp.test" } });
const act = (lane, step, body) => callHost(world.host, `/v1/lanes/${lane.id}/${step}`, body);
const statusOf = async (page, url) => (await page.goto(url)).status();
const statusesOf = async (page, urls) => {
  const statuses = [];
  for (const url of urls) statuses.push(await statusOf(page, url));
  return statuses;
};

beforeEach(() => void (arrived.length = 0));
afterAll(() => void server.close());

test("a lane reads the open web, reaches nothing private or denied, and changes only what it lists", async () => {
  const { page, context, lease } = await world.drive({
    allow: [at("shop.test", "")],
    allowPublic: true,
    deny: ["tracker.test"],
    effects: "allow",
    rules: [{ url: "/search", effect: "read" }],
  });
  await page.goto(at("news.test", `/?frame=${at("video.test")}`));
  expect(await page.frames()[1].title()).toContain("video.test");
  const [popup] = await Promise.all([
    page.waitForEvent("popup"),
    page.evaluate((url) => void open(url), at("blog.test")),
  ]);
  await popup.waitForURL(at("blog.test"));
  await popup.close();
  expect((await context.cookies()).map(({ domain }) => domain).toSorted()).toEqual([
    "blog.test",
    "news.test",
  ]);

  const posts = [at("news.test", "/vote"), at("news.test", "/search"), at("shop.test", "/order")];
  await page.evaluate(
    async ([urls, socket]) => {
      await Promise.allSettled(urls.map((url) => fetch(url, { method: "POST", mode: "no-cors" })));
      await new Promise((closed) => new WebSocket(socket).addEventListener("close", closed));
    },
    [posts, at("news.test", "/socket").replace("http", "ws")],
  );

  expect(await statusOf(page, at("rebound.test"))).toBe(200);
  rebound = true;
  const names = [
    "rebound.test",
    "wiki.corp.test",
    "mixed.test",
    "a.localhost",
    "0x7f.1",
    "ads.tracker.test.",
  ];
  const refused = [
    ...names.map((name) => at(name, "/refused")),
    at("news.test", `/hop?to=${at("wiki.corp.test")}`),
  ];
  expect(await statusesOf(page, refused)).toEqual(refused.map(() => 403));
  expect(await page.evaluate(() => origin)).toBe("null");

  const call = toolsOf(world, lease);
  expect(await call("navigate", { url: at("paper.test") })).toMatchObject({ status: 200 });
  await expect(call("navigate", { url: at("tracker.test") })).rejects.toThrow("deny list");
  expect(arrived).toEqual([
    "GET news.test/",
    "GET video.test/",
    "GET blog.test/",
    "POST shop.test/order",
    "GET rebound.test/",
    "GET news.test/hop",
    "GET paper.test/",
  ]);
  expect([...tunnels]).toEqual([`[${PUBLIC}]:${port}`]);
});

test("the open web outlasts a takeover, unless the person may have signed in, and deny binds a person too", async () => {
  const lane = await world.drive({ allow: undefined, allowPublic: true, deny: ["tracker.test"] });
  const backFrom = async (epoch, admit) => {
    const taken = await act(lane, "takeover", { epoch, admit });
    const back = await act(lane, "hand-back", { epoch: taken.epoch, pages: "reload" });
    return { ...(await connect(await world.client.pass(lane.id, "agent"))), epoch: back.epoch };
  };
  await lane.page.goto(at("news.test", `/?frame=${at("tracker.test")}`));
  const first = await backFrom(lane.lease.epoch, [at("tracker.test", "")]);
  expect(await statusOf(first.page, at("login.test"))).toBe(200);

  const second = await backFrom(first.epoch, [`a.test; ${at("login.test", "")}`]);
  arrived.length = 0;
  expect(await statusesOf(second.page, [at("login.test"), at("news.test")])).toEqual([403, 403]);
  expect(arrived).toEqual([]);
  expect((await world.client.history(lane.id)).events).toContainEqual(
    expect.objectContaining({
      subject: at("tracker.test", ""),
      message: expect.stringContaining("deny list"),
    }),
  );
});

test("with a login, a client gets no cookies of the open web, and a person's sign-in there is removed", async () => {
  const lane = await world.drive({ allow: [], allowPublicWithLogin: true, exportCookies: true });
  await lane.page.goto(at("login.test"));
  expect([await lane.context.cookies(), await lane.page.evaluate(() => document.cookie)]).toEqual([
    [],
    "seen=1",
  ]);
  await lane.page.evaluate(() => void (document.cookie = "person=ada"));

  const { epoch } = await act(lane, "takeover", { epoch: lane.lease.epoch, admit: [at("login.test", "")] });
  await act(lane, "hand-back", { epoch });
  const { page } = await connect(await world.client.pass(lane.id, "agent"));
  expect(await statusOf(page, at("login.test", "/again"))).toBe(200);
  expect(await page.evaluate(() => document.cookie)).toBe("seen=1");
});

test("any port, names under localhost and a private wildcard are reached, but not the host's own port", async () => {
  const { page } = await world.drive({
    allow: [`127.0.0.1:*; *.localhost:${port}, private:http://*.in.corp.test:* http://*.out.corp.test:*`],
  });
  const urls = ["127.0.0.1", "a.localhost", "a.in.corp.test", "a.out.corp.test"].map((name) => at(name));
  const own = new URL(world.host.url).port;
  expect(await statusesOf(page, [...urls, world.host.url, `http://a.in.corp.test:${own}/`])).toEqual([
    200, 200, 200, 403, 403, 403,
  ]);
  expect(arrived).toEqual(["GET 127.0.0.1/", "GET a.localhost/", "GET a.in.corp.test/"]);
});

test("a policy that denies an origin, or takes the open web away, closes its pages", async () => {
  const admin = await administer(world.host);
  const open = { ...EVERYTHING, allow: [], allowPublic: true };
  await admin.publish(open);
  const { page, context } = await world.drive({ allow: [], allowPublic: true });
  const second = await context.newPage();
  await Promise.all([page.goto(at("news.test")), second.goto(at("blog.test"))]);
  await Promise.all([second.waitForEvent("close"), admin.publish({ ...open, deny: ["blog.test"] })]);
  expect(await page.title()).toContain("news.test");
  await Promise.all([page.waitForEvent("close"), admin.publish({ ...open, allowPublic: false })]);
  await expect(world.lane({ allow: [], allowPublic: true })).rejects.toThrow('does not have "allowPublic"');
});
