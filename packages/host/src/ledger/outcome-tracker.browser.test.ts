import { expect, test } from "vitest";
import { rawClient, timeoutOnCue, useHost } from "../host.harness.ts";
import { arrivals, onShop } from "./effects.harness.ts";

const world = useHost();
const MISLEADING = /nothing was sent|safe to try again/i;
const UNHEARD = { state: "answered", unheard: true };

/** An answer whose body has begun. */
function unfinished(path) {
  const body = {};
  const start = (controller) => (body.controller = controller).enqueue(Buffer.from("{"));
  world.shop.route(path, () => new Response(new ReadableStream({ start })));
  return body;
}

test.each([
  ["a cut body", (_lane, body) => body.controller.error(new Error("cut"))],
  ["a body that its page gives up on", (lane) => lane.page.evaluate("giveUp()")],
])("after %s, a retry in other words is refused", async (what, end) => {
  const path = `/${what.replaceAll(" ", "-")}`;
  const body = unfinished(path);
  const lane = await onShop(world);
  const first = lane.post(path, "csrf=1&note=hello");
  await lane.page.waitForFunction("window.headCame");
  await end(lane, body);
  expect(await first).toBe("failed");
  await lane.effect(UNHEARD);
  expect([await lane.post(path, "csrf=2&note=Hello!"), arrivals(world, path)]).toEqual([
    "DUPLICATE_EFFECT",
    1,
  ]);
  expect(await lane.page.evaluate("said")).not.toMatch(MISLEADING);
});

test("a redirect that hangs, is cut or ends in a 5xx leaves the change before it in doubt", async () => {
  const lane = await onShop(world);
  world.shop.route("/broken", () => new Response(null, { status: 504 }));
  for (const name of ["hanging", "severed", "broken"]) {
    world.shop.redirect(`/to-${name}`, "/via-é|", 303);
    world.shop.redirect("/via-*", `/${name}`);
    const hold = name === "broken" ? undefined : world.receiver.hold({ path: `/${name}` });
    const first = lane.post(`/to-${name}`);
    const request = await hold?.arrived();
    if (name === "hanging") await lane.page.evaluate("giveUp()");
    // A read that meets a dead connection is tried again.
    if (name === "severed") world.shop.route("/severed", () => new Response(null, { status: 502 }));
    if (name === "severed") request.cut();
    await first;
    expect([await lane.post(`/to-${name}`), arrivals(world, `/to-${name}`)]).toEqual(["DUPLICATE_EFFECT", 1]);
  }
});

test.each([
  ["a redirect", () => Response.redirect(world.other.url("/pay"), 303)],
  [
    "a script",
    () =>
      new Response(`<script>location = "${world.other.url("/pay")}"</script>`, {
        headers: { "content-type": "text/html" },
      }),
  ],
])(
  "when %s leads out of the lane, the page says that the order was sent, and a second one is refused",
  async (how, answer) => {
    const path = `/order-by-${how.slice(2)}`;
    world.shop.page(
      "/cart",
      `<form method=post action=${path}><button name=item value=7>Order</button></form>`,
    );
    world.shop.route(path, answer);
    const { page, id, lease } = await onShop(world, {}, "/cart");
    await page.click("button");
    const told = await page.getByText("ORIGIN_DENIED").textContent();
    expect(told).toContain("was sent");
    await page.goto(world.shop.url("/cart"));
    await page.click("button");
    const again = await page.getByText("DUPLICATE_EFFECT").textContent();
    const { refusals } = await world.client.release(id, lease.epoch);
    expect([told, again, ...refusals.map(({ message }) => message)].join()).not.toMatch(MISLEADING);
    expect(arrivals(world, path)).toBe(1);
  },
);

test.each([303, 307])(
  "after a %i that the page follows to its end, a repeat is a new change",
  async (status) => {
    const path = `/moved-${status}-away`;
    world.shop.redirect(path, `${path}/`, status);
    const lane = await onShop(world);
    expect([await lane.post(path), await lane.post(path), arrivals(world, path)]).toEqual([200, 200, 2]);
    expect(await world.client.effects()).not.toContainEqual(expect.objectContaining({ lane: lane.id }));
  },
);

test("a redirect that the page does not follow is heard", async () => {
  world.shop.redirect("/manual", "/elsewhere", 303);
  const { page } = await onShop(world);
  const post = () =>
    page.evaluate(async () => (await fetch("/manual", { method: "POST", redirect: "manual" })).type);
  expect([await post(), await post(), arrivals(world, "/manual")]).toEqual([
    "opaqueredirect",
    "opaqueredirect",
    2,
  ]);
});

test("a new lane of the same owner is refused a retry to a new draft, and another owner is not", async () => {
  world.shop.route("/drafts/*", () => new Response(null, { status: 500 }));
  const first = await onShop(world);
  await first.post("/drafts/33");
  await world.client.release(first.id, first.lease.epoch, "failed");
  const [again, stranger] = [await onShop(world, { owner: first.owner }), await onShop(world)];
  expect([
    await again.post("/drafts/35"),
    await again.post("/notes/35"),
    await stranger.post("/drafts/36"),
  ]).toEqual(["DUPLICATE_EFFECT", 200, 500]);
});

test("the holder can state that a refused request is a different change, and nobody else can", async () => {
  const lane = await onShop(world);
  world.shop.route(
    "/refund",
    async (request) => new Response(null, { status: (await request.text()) === "n=0" ? 500 : 200 }),
  );
  expect([await lane.post("/refund", "n=0"), await lane.post("/refund", "n=5")]).toEqual([
    500,
    "DUPLICATE_EFFECT",
  ]);
  const { id, reason } = await lane.effect({ state: "denied" });
  expect(reason).toContain(`"different_change" for ${id}`);
  await expect((await onShop(world)).holder.different(id)).rejects.toMatchObject({ code: "INVALID" });
  await expect(world.client.different(id)).rejects.toMatchObject({ code: "SCOPE_DENIED" });
  await lane.holder.tool("different_change", { effect: id });
  expect([await lane.post("/refund", "n=0"), await lane.post("/refund", "n=5")]).toEqual([
    "DUPLICATE_EFFECT",
    200,
  ]);
  expect((await lane.effect({ state: "answered" })).decisions).toMatchObject([
    { decision: "different", by: lane.owner },
  ]);
});

async function payByTool(path) {
  world.shop.page(
    "/till",
    `<button onclick="fetch('${path}', { method: 'POST', body: 'n=' + ++window.n })">Pay</button><script>n = 0</script>`,
  );
  const lane = await onShop(world);
  await lane.browser.close();
  await lane.holder.tool("navigate", { url: world.shop.url("/till") });
  const click = (more?, signal?) => lane.holder.tool("click", { selector: "button", ...more }, signal);
  return { lane, click, hold: world.receiver.hold({ path }, "before-answer") };
}

test("the change of a tool call that was cancelled is in doubt, although its page heard the answer", async () => {
  const { lane, click, hold } = await payByTool("/cancelled");
  const giveUp = new AbortController();
  const first = click({}, giveUp.signal).catch(() => "cancelled");
  const request = await hold.arrived();
  giveUp.abort();
  expect(await first).toBe("cancelled");
  await lane.effect({ state: "unknown" });
  request.release();
  await lane.effect(UNHEARD);
  expect([(await click()).effects[0].state, arrivals(world, "/cancelled")]).toEqual(["denied", 1]);
});

test("the change of a tool call that timed out blocks its action until a result has told of it", async () => {
  const { lane, click, hold } = await payByTool("/slow");
  const { timeoutMs, expire } = timeoutOnCue();
  const first = click({ timeoutMs });
  const request = await hold.arrived();
  expire();
  expect(await first).toMatchObject({ outcome: "unknown", effects: [{ state: "in-flight" }] });
  request.release();
  await lane.effect({ state: "answered" });
  expect(await click()).toMatchObject({
    effects: [{ state: "denied" }],
    otherEffects: [{ state: "answered" }],
  });
  expect([(await click()).effects[0].state, arrivals(world, "/slow")]).toEqual(["answered", 2]);
});

test("a list that a page loads by POST is loaded again after it was left, and after a 503", async () => {
  world.shop.page(
    "/library",
    `<script>fetch("/items", { method: "POST", body: "page=1" }).then((a) => (document.title = a.status))</script>`,
  );
  const hold = world.receiver.hold({ path: "/items" });
  const lane = await onShop(world, {}, "/library");
  await hold.arrived();
  const statuses = [503, 200];
  world.shop.route("/items", () => new Response(null, { status: statuses.shift() }));
  for (const expected of ["503", "200"]) {
    await lane.page.reload();
    await expect.poll(() => lane.page.title()).toBe(expected);
  }
  expect((await lane.effects()).map(({ cause }) => cause)).toEqual(Array(3).fill("the page, by itself"));
  expect(await world.client.effects()).not.toContainEqual(expect.objectContaining({ lane: lane.id }));
});

test("the change of a client that died is in doubt, although its lane lives on and its page hears the answer", async () => {
  const lane = await world.lane({ effects: "allow", owner: "crasher" });
  const client = await rawClient(lane.lease.cdpUrl);
  const page = await client.page();
  await page.goto(world.shop.url("/"));
  const hold = world.receiver.hold({ path: "/orphan" }, "before-answer");
  await page.send("Runtime.evaluate", { expression: "fetch('/orphan', { method: 'POST' })" });
  const request = await hold.arrived();
  client.socket.terminate();
  await expect.poll(() => world.client.effects(lane.id)).toMatchObject([{ state: "unknown" }]);
  request.release();
  await expect.poll(() => world.client.effects(lane.id)).toMatchObject([UNHEARD]);
  const restarted = await onShop(world, { owner: "crasher" });
  expect([await restarted.post("/orphan"), arrivals(world, "/orphan")]).toEqual(["DUPLICATE_EFFECT", 1]);
});

test("a change whose lease ran out is in doubt, although its page hears the answer, and the next holder is told", async () => {
  const hold = world.receiver.hold({ path: "/outlasting" }, "before-answer");
  const lane = await onShop(world);
  const cutOff = lane.post("/outlasting");
  const request = await hold.arrived();
  await lane.holder.renew(lane.id, lane.lease.epoch, 1);
  expect(await cutOff).toBe("failed");
  request.release();
  await lane.effect({ state: "answered" });
  const { pending } = await world.client.handoff(lane.id, { epoch: lane.lease.epoch, to: "next" });
  expect(pending).toMatchObject([UNHEARD]);
  const restarted = await onShop(world, { owner: lane.owner });
  expect(await restarted.post("/outlasting")).toBe("DUPLICATE_EFFECT");
  expect(arrivals(world, "/outlasting")).toBe(1);
});

test.each(["keep", "reload"])(
  "a change whose agent was cut off by a handoff is in doubt when the lane comes back, with pages: %s",
  async (pages) => {
    const path = `/handed-on-${pages}`;
    const hold = world.receiver.hold({ path }, "before-answer");
    const lane = await onShop(world);
    const cutOff = lane.post(path);
    const request = await hold.arrived();
    const handing = world.client.handoff(lane.id, {
      epoch: lane.lease.epoch,
      to: lane.owner,
      pages,
      waitMs: 30_000,
    });
    expect(await cutOff).toBe("failed");
    request.release();
    const { lease } = await handing;

    const page = await (await rawClient(lease.cdpUrl)).page();
    await page.goto(world.shop.url("/"));
    expect(await world.client.effects(lane.id)).toMatchObject([UNHEARD]);
    const restarted = await onShop(world, { owner: lane.owner });
    expect([await restarted.post(path), arrivals(world, path)]).toEqual(["DUPLICATE_EFFECT", 1]);
  },
);

test("what a page sends beside a form, and does not wait for, blocks nothing", async () => {
  const lock = "fetch('/ajax', { method: 'POST', body: 'x=1' })";
  world.shop.page("/wiki", `<form method=post action=/store><button onclick="${lock}">Save</button></form>`);
  const [side, form] = ["/ajax", "/store"].map((path) => world.receiver.hold({ path }));
  const lane = await onShop(world, {}, "/wiki");
  await lane.page.click("button", { noWaitAfter: true });
  await side.arrived();
  (await form.arrived()).release();
  await lane.page.waitForURL("**/store");
  await lane.effect({ state: "unknown" });
  expect(await lane.post("/ajax", "x=1")).toBe(200);
});
