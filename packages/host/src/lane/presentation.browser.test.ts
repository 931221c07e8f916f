import { once } from "node:events";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { advanceClock, connect, rawClient, useHost } from "../host.harness.ts";

const world = useHost();
const status = async (id) => (await world.client.history(id)).lane;

async function post(path, body = {}, token = world.host.token, headers = {}) {
  const response = await fetch(world.host.url + path, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, ...headers },
    body: JSON.stringify(body),
  });
  return response.json();
}

async function signIn() {
  const code = (await world.client.consoleLink()).url.split("=")[1];
  return (await post("/console/sign-in", { code })).session;
}

async function consoleSocket(session) {
  const socket = new WebSocket(`${world.host.url.replace("http", "ws")}/console/socket`);
  const heard = [];
  socket.on("message", (bytes: Buffer) => heard.push(JSON.parse(bytes.toString())));
  const closed = once(socket, "close").then(([code]) => code);
  await once(socket, "open");
  const send = (message) => socket.send(JSON.stringify(message));
  send({ kind: "hello", session });
  return { socket, heard, closed, send };
}

test("a session stands in for its credential, but not from another site, for a link, or once signed out", async () => {
  const lane = await world.lane();
  const session = await signIn();
  const dismiss = `/v1/lanes/${lane.id}/dismiss`;
  expect((await post(dismiss, {}, session)).id).toBe(lane.id);
  expect((await post(dismiss, {}, session, { origin: world.shop.origin })).code).toBe("ORIGIN_DENIED");
  expect((await post("/v1/console/links", {}, session)).code).toBe("UNAUTHENTICATED");
  const open = await consoleSocket(session);
  await expect.poll(() => open.heard).toContainEqual({ kind: "changed" });
  await post("/console/sign-out", {}, session);
  expect(await open.closed).toBe(4401);
  expect((await post(dismiss, {}, session)).code).toBe("UNAUTHENTICATED");
});

test("a lease's token gets no link, no takeover and no socket", async () => {
  const { id, lease } = await world.lane();
  expect((await post("/v1/console/links", {}, lease.token)).code).toBe("SCOPE_DENIED");
  expect((await post(`/v1/lanes/${id}/takeover`, { epoch: lease.epoch }, lease.token)).code).toBe(
    "SCOPE_DENIED",
  );
  const refused = await consoleSocket(lease.token);
  expect([await refused.closed, refused.heard]).toEqual([4401, []]);
});

test("the console's page may run only its own script, and cannot be framed", async () => {
  const policy = (await fetch(world.host.url)).headers.get("content-security-policy");
  expect(policy).toMatch(/default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  expect(policy).not.toContain("unsafe");
});

test("every way in which CDP brings a tab to the front is counted, away and back too", async () => {
  const { id, lease } = await world.lane();
  const client = await rawClient(lease.cdpUrl);
  const first = await client.page();
  const { targetId } = await client.send("Target.createTarget", { url: "", background: true });
  expect((await world.client.pages(id)).activations).toBe(0);
  await client.send("Target.activateTarget", { targetId });
  await first.send("Page.bringToFront");
  expect(await world.client.pages(id)).toMatchObject({ activations: 2, active: first.targetId });
  await client.send("Target.createTarget", { url: "" });
  await first.send("Runtime.evaluate", { expression: "void open()", userGesture: true });
  await expect.poll(async () => (await world.client.pages(id)).activations).toBe(4);
  const [foreign] = (await world.client.pages((await world.lane()).id)).pages;
  expect((await post(`/v1/lanes/${id}/activate`, { page: foreign.id })).code).toBe("UNAVAILABLE");
});

test("a person's lease that runs out shuts the lane, and only a hand-back returns it", async () => {
  const { id, lease } = await world.lane({ owner: "person", ttlMs: 600_000 });
  const { cdpUrl } = await world.client.pass(id, "person");
  const { epoch, holder } = await post(`/v1/lanes/${id}/takeover`, { epoch: lease.epoch });
  expect(holder).toBe("person 2");
  advanceClock(600_000);
  await expect(rawClient(cdpUrl)).rejects.toThrow("409");
  await expect.poll(() => status(id)).toMatchObject({ state: "expired", holder, epoch });
  expect((await post(`/v1/lanes/${id}/hand-back`, { epoch: lease.epoch })).code).toBe("STALE_EPOCH");
  expect(await post(`/v1/lanes/${id}/hand-back`, { epoch })).toMatchObject({
    holder: "person",
    epoch: epoch + 1,
  });
  expect((await post(`/v1/lanes/${id}/hand-back`, { epoch: epoch + 1 })).code).toBe("INVALID");
});

test("a blob of an opaque origin does not keep a person from handing the lane back", async () => {
  const { id, lease } = await world.lane();
  const client = await rawClient(lease.cdpUrl);
  const expression = "void open(URL.createObjectURL(new Blob(['report'], { type: 'text/html' })))";
  await (await client.page()).send("Runtime.evaluate", { expression, userGesture: true });
  await expect
    .poll(async () => (await client.send("Target.getTargets")).targetInfos.map(({ url }) => url))
    .toContainEqual(expect.stringMatching(/^blob:null/));
  const { epoch } = await post(`/v1/lanes/${id}/takeover`, { epoch: lease.epoch, pages: "keep" });
  expect(await post(`/v1/lanes/${id}/hand-back`, { epoch })).toMatchObject({
    holder: "agent",
    pages: "keep",
  });
});

test("only gestures with the takeover's key and epoch reach the page, which is then the agent's own again", async () => {
  world.shop.page("/field", "<input autofocus oninput=fetch('/typed?'+value)>");
  const lane = await world.drive({ effects: "allow", exportCookies: true });
  await lane.page.goto(world.shop.url("/field"));
  const { epoch, key } = await post(`/v1/lanes/${lane.id}/takeover`, { epoch: lane.lease.epoch });
  const pageId = (await world.client.pages(lane.id)).pages[0].id;
  const person = await consoleSocket(await signIn());
  const gesture = (gesture, change = {}) =>
    person.send({ kind: "gesture", pageId, epoch, gesture, ...change });
  person.send({ kind: "watch", laneId: lane.id, pageId });
  await expect.poll(() => person.heard.some(({ kind }) => kind === "frame")).toBe(true);

  gesture({ kind: "navigate", url: world.shop.url("/keyless") });
  person.send({ kind: "keys", keys: [key] });
  gesture({ kind: "navigate", url: world.shop.url("/stale") }, { epoch: epoch - 1 });
  gesture({ kind: "navigate", url: world.shop.url("/unseen") }, { pageId: "another" });
  gesture({ kind: "navigate", url: "file:///" });
  const after = world.receiver.journal().length;
  gesture({ kind: "navigate", url: world.shop.url("/theirs") });
  await expect.poll(async () => (await world.client.pages(lane.id)).pages[0].url).toContain("/theirs");
  const paths = world.receiver.journal({ kind: "request", after }).map(({ path }) => path);
  expect(paths.filter((path) => path !== "/favicon.ico")).toEqual(["/theirs"]);
  expect(person.heard).toContainEqual({
    kind: "refused",
    message: expect.stringContaining("no web address"),
  });

  await post(`/v1/lanes/${lane.id}/hand-back`, { epoch });
  const { page, context } = await connect(await world.client.pass(lane.id, "agent"));
  expect(await page.evaluate("history.length")).toBe(1);
  expect(await page.evaluate(async () => (await fetch("/save", { method: "POST" })).status)).toBe(200);
  expect(await context.cookies()).toEqual([]);
  person.send({ kind: "nonsense" });
  expect(await person.closed).toBe(4400);
});

test("a dialog that a person leaves open does not block the agent after the hand-back", async () => {
  world.shop.page("/greets", "<script>alert('Hello'); fetch('/greeted')</script>");
  const lane = await world.lane();
  const { epoch, key } = await post(`/v1/lanes/${lane.id}/takeover`, { epoch: lane.lease.epoch });
  const pageId = (await world.client.pages(lane.id)).pages[0].id;
  const person = await consoleSocket(await signIn());
  person.send({ kind: "keys", keys: [key] });
  person.send({ kind: "watch", laneId: lane.id, pageId });
  await expect.poll(() => person.heard.some(({ kind }) => kind === "frame")).toBe(true);
  person.send({
    kind: "gesture",
    pageId,
    epoch,
    gesture: { kind: "navigate", url: world.shop.url("/greets") },
  });
  await expect.poll(() => person.heard.some(({ question }) => question)).toBe(true);
  expect(world.receiver.journal({ path: "/greeted" })).toEqual([]);

  await post(`/v1/lanes/${lane.id}/hand-back`, { epoch, pages: "keep" });
  await world.receiver.waitFor({ path: "/greeted" });
  const { page } = await connect(await world.client.pass(lane.id, "agent"));
  expect(await page.evaluate("location.pathname")).toBe("/greets");
});
