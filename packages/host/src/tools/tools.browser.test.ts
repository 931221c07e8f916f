import { readFile } from "node:fs/promises";
import { describe, expect, test } from "vitest";
import { connect, rawClient, timeoutOnCue, useHost } from "../host.harness.ts";
import { onForm, toolsOf } from "./tools.harness.ts";

const world = useHost();
const refused = (code) => ({ code });
const states = ({ effects }) => effects.map(({ state }) => state);

describe("the caller's page", () => {
  test("is none until navigate, is not moved by a preview, and is replaced by no other when it closes", async () => {
    const call = toolsOf(world, (await world.lane()).lease);
    await expect(call("snapshot")).rejects.toMatchObject(refused("UNAVAILABLE"));
    const first = await call("navigate", { url: world.shop.url("/one") });
    expect(first).toMatchObject({ outcome: "done", status: 200, url: world.shop.url("/one"), effects: [] });
    const second = await call("preview", { url: world.shop.url("/two") });
    const { pages } = await call("pages");
    expect(Object.fromEntries(pages.map(({ id, connected }) => [id, connected]))).toEqual({
      [first.page]: true,
      [second.page]: false,
    });
    expect(await call("reveal", { page: second.page })).toMatchObject({ presentation: "no-console" });
    expect((await call("snapshot")).page).toBe(first.page);

    await call("close");
    for (const name of ["snapshot", "screenshot", "ready", "close", "reveal", "dialog"])
      await expect(call(name), name).rejects.toMatchObject(refused("UNAVAILABLE"));
    const third = await call("navigate", { url: world.shop.url("/three") });
    expect([first.page, second.page]).not.toContain(third.page);
    expect(await call("ready", { url: world.shop.url("/three") })).toMatchObject({ outcome: "ready" });
  });

  test("is reported as crashed at once, and navigate loads it again", async () => {
    const { call, lease } = await onForm(world);
    await call("snapshot");
    const waiting = call("click", { selector: "#late" });
    void (await (await rawClient(lease.cdpUrl)).page()).send("Page.crash").catch(() => undefined);
    await expect(waiting).rejects.toMatchObject(refused("UNAVAILABLE"));
    await call("navigate", { url: world.shop.url("/form") });
    expect((await call("snapshot")).snapshot).toContain('button "Save"');
  });
});

test("bad calls are refused with their cause", async () => {
  const { call, id } = await onForm(world);
  const cases = [
    ["clik", {}, "UNAVAILABLE", 'Write "click"'],
    ["click", {}, "INVALID", '"selector" is missing'],
    ["pages", { lane: id }, "INVALID", '"lane" is not a known field'],
    ["click", { selector: "##" }, "INVALID", "parsing"],
    ["click", { selector: "button" }, "INVALID", "resolved to 5 elements"],
    ["navigate", { url: "shop" }, "INVALID", "https://"],
    ["preview", { url: "chrome://version" }, "ORIGIN_DENIED", "web pages only"],
    ["cdp", { method: "Target.getTargets" }, "SCOPE_DENIED", "Runtime.evaluate"],
    ["cdp", { method: "Input.insertText" }, "INVALID", "Invalid parameters"],
    ["dialog", { accept: true }, "UNAVAILABLE", "no open dialog"],
    ["navigate", { url: world.other.url("/") }, "ORIGIN_DENIED", world.other.origin],
  ];
  for (const [name, args, code, text] of cases)
    await expect(call(name, args), name).rejects.toMatchObject({
      code,
      message: expect.stringContaining(text),
    });
  expect((await call("pages")).pages).toHaveLength(1);
  await expect(world.client.tool("pages")).rejects.toMatchObject(refused("SCOPE_DENIED"));
  await expect(toolsOf(world, { token: "none" })("pages")).rejects.toMatchObject(refused("UNAUTHENTICATED"));
});

describe("a result", () => {
  test("lists the effects of its call, and no others", async () => {
    const { call, since } = await onForm(world);
    expect(states(await call("type", { selector: "#note", text: "héllo" }))).toEqual([]);
    const ref = /"Save".*\[ref=(\w+)/.exec((await call("snapshot")).snapshot)[1];
    expect((await call("click", { selector: ref })).effects).toMatchObject([
      { method: "POST", url: world.shop.url("/save"), state: "answered", status: 200 },
    ]);
    const ordered = await call("type", { selector: "#item", text: "tea", submit: true });
    expect(ordered.effects).toMatchObject([{ url: world.shop.url("/order"), state: "answered" }]);
    expect([since("/save").length, since("/order").length]).toEqual([1, 1]);
    expect((await call("effects")).effects).toHaveLength(2);
  });

  test("lists a denied effect", async () => {
    const { call, since } = await onForm(world, { effects: "none" });
    expect(states(await call("click", { selector: "#save" }))).toEqual(["denied"]);
    expect(since("/save")).toEqual([]);
  });

  test.each(["save", "order"])("comes at once for a held %s, whose approval is told later", async (id) => {
    const { call, since } = await onForm(world, { effects: "approve" });
    const held = await call("click", { selector: `#${id}`, timeoutMs: 100_000 });
    expect([held.outcome, states(held), since(`/${id}`)]).toEqual(["held", ["held"], []]);
    const waiting = call("effects", { wait: true });
    await world.client.approve(held.effects[0].id);
    expect(states(await waiting)).toEqual(["answered"]);
    expect((await call("snapshot")).outcome).toBe("done");
  });

  test("says unknown when the answer is late, and a later one tells of the answer", async () => {
    const { call, id } = await onForm(world);
    await call("snapshot");
    const hold = world.receiver.hold({ path: "/save" }, "before-answer");
    const { timeoutMs, expire } = timeoutOnCue();
    const clicked = call("click", { selector: "#save", timeoutMs });
    const request = await hold.arrived();
    expire();
    const late = await clicked;
    expect([late.outcome, states(late)]).toEqual(["unknown", ["in-flight"]]);
    request.release();
    await expect.poll(async () => (await world.client.effects(id))[0].state).toBe("answered");
    expect(await call("pages")).toMatchObject({ effects: [], otherEffects: [{ state: "answered" }] });
  });
});

test("a click that timed out or was cancelled, in its turn or before it, does not happen later", async () => {
  const { call, evaluate, since } = await onForm(world);
  await call("snapshot");
  const cancel = new AbortController();
  const cancelled = call("click", { selector: "#late" }, cancel.signal);
  expect((await call("click", { selector: "#late", timeoutMs: 500 })).outcome).toBe("not-done");
  cancel.abort();
  await expect(cancelled).rejects.toThrow("aborted");
  expect((await call("click", { selector: "#late", timeoutMs: 300 })).outcome).toBe("not-done");
  // Playwright looks again every 500 ms at most, so a click that still lived would land within this.
  await evaluate("late.disabled = false");
  await call("click", { selector: "#never", timeoutMs: 1000 });
  expect(since("/late")).toEqual([]);
  await call("click", { selector: "#late" });
  expect(since("/late")).toHaveLength(1);
});

test("a dialog is reported at once, hangs nothing, and takes its answer", async () => {
  const { call, since } = await onForm(world);
  const dialog = { type: "prompt", message: "Who?", defaultText: "me" };
  const patient = { timeoutMs: 100_000 };
  expect(await call("click", { selector: "#ask", ...patient })).toMatchObject({ outcome: "dialog", dialog });
  for (const name of ["snapshot", "screenshot", "ready"])
    expect(await call(name, patient)).toMatchObject({ outcome: "dialog", dialog });
  expect((await call("pages")).pages).toMatchObject([{ dialog }]);
  const other = await call("preview", { url: world.shop.url("/form") });
  expect((await call("snapshot", { page: other.page })).outcome).toBe("done");

  expect(states(await call("dialog", { accept: true, text: "ada" }))).toEqual(["answered"]);
  expect(since("/answer")[0].query).toContain("ada");
  world.shop.page("/greets", "<script>alert('Hello')</script><h1>Greeted</h1>");
  expect(await call("navigate", { url: world.shop.url("/greets") })).toMatchObject({
    dialog: { message: "Hello" },
  });
  await call("dialog", { accept: false });
  await call("ready", { text: "Greeted" });
  expect((await call("snapshot")).snapshot).toContain("Greeted");
});

test("a snapshot masks passwords, in cells, frames and shadow roots too, and the page keeps them", async () => {
  const { call, evaluate } = await onForm(world, { allow: [world.shop.origin, world.other.origin] });
  world.other.page("/inner", '<input type="password" value="framed-pw"><input value="framed-plain">');
  await evaluate(`document.body.insertAdjacentHTML("beforeend", '<p id="host"></p><input autocomplete="current-password" value="shown-pw"><iframe src="${world.other.url("/inner")}"></iframe>');
    host.attachShadow({ mode: "open" }).innerHTML = '<input type="password" value="shadow-pw">'`);
  await call("type", { selector: "#secret", text: "typed-pw" });
  await expect
    .poll(async () => (await call("snapshot")).snapshot, { timeout: 30_000 })
    .toContain("framed-plain");
  const { snapshot } = await call("snapshot");
  expect(snapshot).not.toContain("-pw");
  expect(snapshot.match(/textbox.*\*{8}/g)).toHaveLength(4);
  expect(await evaluate("secret.value")).toBe("typed-pw");
});

test("a hidden page is left hidden by a call that does nothing, and takes clicks and paints", async () => {
  const { call, lease, page: front } = await onForm(world);
  const { page } = await call("preview", { url: world.shop.url("/form") });
  const raw = await rawClient(lease.cdpUrl);
  const visibility = async (targetId) => {
    const { sessionId } = await raw.send("Target.attachToTarget", { targetId });
    return (await raw.send("Runtime.evaluate", { expression: "document.visibilityState" }, sessionId)).result
      .value;
  };
  expect(await visibility(page)).toBe("hidden");
  for (const [selector, timeoutMs] of [
    ["##", 30_000],
    ["#never", 200],
  ]) {
    await call("click", { page, selector, timeoutMs }).catch(() => undefined);
    await expect.poll(() => visibility(page)).toBe("hidden");
  }
  const { image } = await call("screenshot", { page });
  expect(Buffer.from(image.data, "base64").toString("latin1", 1, 4)).toBe("PNG");
  for (let again = 0; again < 3; again++) {
    await expect.poll(() => visibility(page)).toBe("hidden");
    expect((await call("screenshot", { page })).image).toEqual(image);
  }
  await call("click", { page, selector: "#frame" });
  expect((await call("screenshot", { page })).title).toBe("Painted");
  expect(await visibility(front)).toBe("visible");
});

test("a stock client on the same page keeps its viewport, focus, dialogs and downloads", async () => {
  const { call, lease } = await onForm(world, { downloads: true });
  world.shop.route(
    "/file",
    () => new Response("whole", { headers: { "content-disposition": "attachment" } }),
  );
  const { context } = await connect(lease);
  const { page: pageId } = await call("preview", { url: world.shop.url("/form?shared") });
  await expect.poll(() => context.pages().length).toBe(2);
  const page = context.pages()[1];
  await page.setViewportSize({ width: 500, height: 400 });
  const { image } = await call("screenshot", { page: pageId });
  expect(Buffer.from(image.data, "base64").readUInt32BE(16)).toBe(500);
  await call("click", { page: pageId, selector: "#note" });
  expect(await page.evaluate("[innerWidth, document.hasFocus(), document.visibilityState]")).toEqual([
    500,
    true,
    "visible",
  ]);
  page.once("dialog", (dialog) => dialog.accept("stock"));
  expect(await page.evaluate("prompt()")).toBe("stock");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    call("click", { page: pageId, selector: "#file" }),
  ]);
  const saved = `${await world.folder()}/file`;
  await download.saveAs(saved);
  expect(await readFile(saved, "utf8")).toBe("whole");
});

test("a new page does not crash while a stock client is still setting it up", async () => {
  const { call, lease } = await onForm(world);
  await connect(lease);
  for (let round = 0; round < 5; round++)
    expect(await call("preview", { url: world.shop.url("/form") })).toMatchObject({ status: 200 });
});

test("a ref from an earlier lease is refused, and works after a new snapshot", async () => {
  const { id, lease, call, since } = await onForm(world);
  const refOf = async (tools) => /"Save".*\[ref=(\w+)/.exec((await tools("snapshot")).snapshot)[1];
  const selector = await refOf(call);
  const next = toolsOf(world, (await world.client.handoff(id, { epoch: lease.epoch, to: "agent" })).lease);
  await expect(next("click", { selector })).rejects.toThrow('Call "snapshot" again');
  await next("click", { selector: await refOf(next) });
  expect(since("/save")).toHaveLength(1);
});

test("a handoff ends a waiting call, and a pass carries on in the same page once the lane is back", async () => {
  const { call, id, lease, page, since } = await onForm(world);
  const pass = toolsOf(world, { token: (await world.client.pass(id, "agent")).cdpUrl.split("/").at(-1) });
  expect(await pass("request_human", { reason: "Sign in" })).toMatchObject({ control: "requested" });
  expect(await pass("wait_for_control", { timeoutMs: 1 })).toMatchObject({ control: "requested" });
  const back = pass("wait_for_control", { timeoutMs: 100_000 });
  await call("snapshot");
  const waiting = call("click", { selector: "#late" }).catch((error) => error);

  const away = (await world.client.handoff(id, { epoch: lease.epoch, to: "person", pages: "keep" })).lease;
  expect(await waiting).toMatchObject(refused("STALE_EPOCH"));
  for (const name of ["snapshot", "pages", "effects"])
    await expect(pass(name)).rejects.toMatchObject(refused("STALE_EPOCH"));
  expect(await pass("wait_for_control", { timeoutMs: 1 })).toEqual({
    outcome: "done",
    control: "away",
    effects: [],
  });
  await expect(toolsOf(world, away)("snapshot")).rejects.toMatchObject(refused("UNAVAILABLE"));

  await world.client.handoff(id, { epoch: away.epoch, to: "agent" });
  expect(await back).toMatchObject({ control: "yours" });
  expect(await pass("click", { selector: "#save" })).toMatchObject({
    page,
    effects: [{ state: "answered" }],
  });
  await expect(call("snapshot")).rejects.toMatchObject(refused("STALE_EPOCH"));
  expect(since("/late")).toEqual([]);
});
