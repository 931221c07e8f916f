import { expect, test, vi } from "vitest";
import { MessageReader } from "../browser/message-reader.ts";
import { CdpSession } from "../browser/pipe.ts";
import { rawClient, useHost } from "../host.harness.ts";
import { LIMITS } from "../runtime/limits.ts";
import { CaptureQueue } from "./session/capture-queue.ts";

// The same checks, met sooner.
vi.mock("../runtime/limits.ts", async (original) => ({
  LIMITS: {
    ...(await original()).LIMITS,
    answerBytes: 2 ** 21,
    answerValues: 200_000,
    answerSeconds: 1,
    waitingCaptures: 2,
  },
}));

const world = useHost();
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

async function open() {
  const lane = await world.lane();
  const cdp = await rawClient(lane.lease.cdpUrl);
  const page = await cdp.page();
  await page.goto(world.shop.url("/"));
  const run = async (expression) =>
    (await page.send("Runtime.evaluate", { expression, awaitPromise: true })).result.value;
  return { lane, cdp, page, run };
}

test("every way to draw a huge area gets LIMIT", async () => {
  const { page, run } = await open();
  await run("document.body.style.height = '5000000px'");
  const { windowId } = await page.send("Browser.getWindowForTarget");
  const clip = { x: 0, y: 0, width: 1000, height: 1000, scale: 1 };
  const metrics = { width: 1000, height: 1000, deviceScaleFactor: 1, mobile: false };
  const huge = { width: 30_000, height: 30_000 };
  for (const [method, params] of [
    ["Page.captureScreenshot", { captureBeyondViewport: true }],
    ["Page.captureScreenshot", { clip: { ...clip, height: 600_000 } }],
    ["Page.captureScreenshot", { clip: { ...clip, width: 600_000, height: 1 } }],
    ["Page.captureScreenshot", { clip: { ...clip, scale: 100 } }],
    ["Emulation.setDeviceMetricsOverride", { ...metrics, deviceScaleFactor: 100 }],
    ["Emulation.setDeviceMetricsOverride", { ...metrics, width: 0, height: 0, scale: 0.001 }],
    ["Emulation.setDeviceMetricsOverride", { ...metrics, viewport: { ...clip, scale: 100 } }],
    ["Page.setDeviceMetricsOverride", { ...metrics, ...huge }],
    ["Emulation.setVisibleSize", huge],
    ["Browser.setWindowBounds", { windowId, bounds: huge }],
    ["Browser.setContentsSize", { windowId, ...huge }],
    ["Target.createTarget", { url: "about:blank", newWindow: true, ...huge }],
    ["Page.printToPDF", { paperHeight: 1e6 }],
  ])
    await expect(page.send(method, params), method).rejects.toThrow(/^LIMIT: /);

  // An emulation that Chromium refuses leaves the earlier scale factor in force.
  await page.send("Emulation.setDeviceMetricsOverride", {
    ...metrics,
    width: 10,
    height: 10,
    deviceScaleFactor: 20,
  });
  await expect(page.send("Emulation.setDeviceMetricsOverride", { ...metrics, width: -1 })).rejects.toThrow(
    "positive",
  );
  await expect(page.send("Page.captureScreenshot", { clip })).rejects.toThrow("20000 by 20000");

  await page.send("Browser.setWindowBounds", { windowId, bounds: { height: 30_000 } });
  expect((await page.send("Browser.getWindowBounds", { windowId })).bounds.height).toBeLessThanOrEqual(
    LIMITS.windowSide,
  );
});

test("a long page is still captured whole, with a clip and without", async () => {
  const { page, context } = await world.drive();
  await page.setViewportSize({ width: 200, height: 5000 });
  await page.setContent('<body style="margin: 0; height: 40000px">');
  const session = await context.newCDPSession(page);
  const pictures = [
    await page.screenshot({ fullPage: true }),
    Buffer.from(
      (await session.send("Page.captureScreenshot", { captureBeyondViewport: true })).data,
      "base64",
    ),
  ];
  for (const png of pictures) expect([png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual([200, 40_000]);
});

test("screenshots that are together past the limit take turns, and too many get LIMIT", async () => {
  const queue = new CaptureQueue();
  const first = queue.enter(LIMITS.capturePixels);
  const started = [];
  const [second] = [1, 2].map((at) =>
    queue.enter(LIMITS.capturePixels).then((leave) => started.push(at) && leave),
  );
  expect(() => queue.enter(1)).toThrow("at most 2 screenshots waiting");
  first();
  first();
  const leave = await second;
  expect(started).toEqual([1]);
  leave();
  await expect.poll(() => started).toEqual([1, 2]);
});

test("a huge answer gets LIMIT, a huge event is told of, and the client goes on", async () => {
  const { cdp, page, run } = await open();
  await expect(run("'é'.repeat(1e6)")).rejects.toThrow(/^LIMIT: .* at most 2 MiB/);
  const many = { expression: "Array(150_000).fill({})", returnByValue: true };
  await expect(page.send("Runtime.evaluate", many)).rejects.toThrow(/^LIMIT: .* 200000 values/);
  await page.send("Runtime.enable");
  await page.send("Fetch.enable");
  expect(await run("fetch('/', { method: 'POST', body: 'x'.repeat(3e6) }).catch(() => 'failed')")).toBe(
    "failed",
  );
  expect(await run("console.log('x'.repeat(3e6)), 2")).toBe(2);
  expect(
    cdp.messages.filter(({ method }) => method === "Log.entryAdded").map(({ params }) => params.entry.text),
  ).toEqual(
    ["Fetch.requestPaused", "Runtime.consoleAPICalled"].map((method) =>
      expect.stringContaining(`LIMIT: ${method}`),
    ),
  );
});

test("the ends of a huge message are found wherever the pipe cuts it", () => {
  const bytes = Buffer.from(`{"id":7,"result":"${"x".repeat(LIMITS.answerBytes)}","sessionId":"AB12"}\0{}\0`);
  for (const cuts of [[], [3], [3, -9], [-20, -10, -4], [-3]]) {
    const read = [];
    const reader = new MessageReader(
      (whole) => read.push(String(whole)),
      (ends) => read.push(ends),
    );
    [0, ...cuts].forEach((start, at) => reader.read(bytes.subarray(start, cuts[at])));
    expect(read).toEqual([{ id: 7, sessionId: "AB12" }, "{}"]);
  }
});

test("nested and ill-typed arguments are answered, over CDP, by the tools and by the API", async () => {
  const { lane, cdp, page } = await open();
  const answerTo = async (id, rest) => {
    cdp.socket.send(`{${rest},"sessionId":"${page.sessionId}","id":${id}}`);
    await expect.poll(() => cdp.messages.some((one) => one.id === id)).toBe(true);
    return cdp.messages.find((one) => one.id === id).error?.message.split(":")[0];
  };
  const evaluate = (json) => `"method":"Runtime.evaluate","params":{"expression":"1",${json}}`;
  expect([
    await answerTo(101, evaluate(`"x":${nested(LIMITS.jsonDepth - 2)}`)),
    await answerTo(102, evaluate(`"x":${nested(400)}`)),
    await answerTo(103, evaluate(`"x":${nested(1e6)}`)),
    await answerTo(104, evaluate('"contextId":4294967297')),
    await answerTo(105, evaluate('"silent":"yes"')),
    await answerTo(106, '"method":7'),
  ]).toEqual([undefined, "LIMIT", "LIMIT", "INVALID", "INVALID", "INVALID"]);

  for (const path of ["/v1/lanes", "/v1/tools/cdp"]) {
    const answer = await fetch(world.host.url + path, {
      method: "POST",
      headers: { authorization: `Bearer ${path.includes("tools") ? lane.lease.token : world.host.token}` },
      body: `{"params":${nested(100_000)}}`,
    });
    expect(await answer.json()).toMatchObject({ code: "LIMIT" });
  }
});

test("a command that Chromium loses is answered, and one that waits for a script or a dialog is not cut short", async () => {
  const { cdp, page, run } = await open();
  const script = run("new Promise((resolve) => (window.finish = resolve))");
  const storageBucket = { storageKey: world.shop.url("/"), name: "missing" };
  await expect(page.send("IndexedDB.deleteDatabase", { storageBucket, databaseName: "x" })).rejects.toThrow(
    /^LIMIT: /,
  );
  await run("finish(1)");
  expect(await script).toBe(1);

  await page.send("Page.enable");
  const asked = vi.spyOn(CdpSession.prototype, "relay");
  const [alerted, behind] = [run("alert(), 2"), page.send("DOM.getDocument")];
  await expect
    .poll(() => asked.mock.calls.some(([{ method }]) => method === "Runtime.getHeapUsage"))
    .toBe(true);
  asked.mockRestore();
  await page.send("Page.handleJavaScriptDialog", { accept: true });
  expect([await alerted, (await behind).root.nodeName]).toEqual([2, "#document"]);

  page.send("Page.crash").catch(() => undefined);
  await expect.poll(() => cdp.messages.some(({ method }) => method === "Inspector.targetCrashed")).toBe(true);
  await expect(run("1")).rejects.toThrow("Target crashed");
  await page.goto(world.shop.url("/"));
  expect(await run("3")).toBe(3);
});

test("a client can try a small storage quota, and cannot raise one to fill the disk", async () => {
  const { page, run } = await open();
  const setQuota = (quotaSize) =>
    page.send("Storage.overrideQuotaForOrigin", { origin: world.shop.origin, quotaSize });
  await expect(setQuota(2 ** 40)).rejects.toThrow(/^LIMIT: /);
  await setQuota(1000);
  const store =
    "caches.open('a').then((one) => one.put('/a', new Response('x'.repeat(1e5)))).then(() => 'stored', ({ name }) => name)";
  expect(await run(store)).toBe("QuotaExceededError");
});

test("a key code that is no key's is refused, unless it is only the character's own", async () => {
  const { page, run } = await open();
  await run("document.body.contentEditable = true; document.body.textContent = ''; document.body.focus()");
  const press = (more) => page.send("Input.dispatchKeyEvent", { type: "keyDown", ...more });
  for (const odd of [
    { windowsVirtualKeyCode: 256 },
    { windowsVirtualKeyCode: -1 },
    { modifiers: 18 },
    { commands: [["paste"]] },
  ])
    await expect(press(odd)).rejects.toThrow(/^INVALID: /);
  await run("onkeydown = ({ keyCode }) => document.title = keyCode");
  await press({ windowsVirtualKeyCode: 0x2_00_56, text: "\u{20056}" });
  expect(await run("document.title + document.body.textContent")).toBe("0\u{20056}");
});
