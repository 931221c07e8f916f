import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { expect, test } from "vitest";
import { rawClient, useHost } from "../host.harness.ts";
import { classify, METHOD_CLASSES } from "./classify.ts";

const require = createRequire(import.meta.url);
const COMMANDS = ["browser", "js"]
  .flatMap((part) => require(`devtools-protocol/json/${part}_protocol.json`).domains)
  .flatMap(({ domain, commands }) =>
    commands.map(({ name, parameters = [] }) => ({ method: `${domain}.${name}`, parameters })),
  );

const world = useHost();
const open = async (declaration = {}) => {
  const client = await rawClient((await world.lane(declaration)).lease.cdpUrl);
  return { client, page: await client.page() };
};

test("every method of the protocol is classified exactly once, and an unknown one is denied", () => {
  expect(METHOD_CLASSES.map(([method]) => method).toSorted()).toEqual(
    COMMANDS.map(({ method }) => String(method)).toSorted(),
  );
  for (const method of ["Page.novel", "page.navigate", "constructor", ""])
    expect(classify(method).kind).toBe("denied");
});

test("no method that names a target, context, window or file passes unchecked", () => {
  const naming = COMMANDS.filter(({ parameters }) =>
    parameters.some(({ name }) =>
      /^(targetId|browserContextId|windowId|files|paths|downloadPath)$/.test(name),
    ),
  );
  expect(naming.length).toBeGreaterThan(20);
  expect(naming.filter(({ method }) => classify(method).kind === "allowed")).toEqual([]);
});

test("every method that takes another lane's id refuses it, from any kind of session", async () => {
  const [a, b] = [await open(), await open()];
  await a.page.goto(world.shop.url("/private"));
  const { windowId } = await a.page.send("Browser.getWindowForTarget");
  const foreign = {
    targetId: a.page.targetId,
    browserContextId: a.page.browserContextId,
    windowId,
    sessionId: a.page.sessionId,
  };
  const filler = {
    url: "about:blank",
    behavior: "deny",
    permissions: [],
    permission: { name: "geolocation" },
    setting: "granted",
    cookies: [],
    bounds: {},
  };
  const { sessionId: browserSession } = await b.client.send("Target.attachToBrowserTarget");

  const tried = COMMANDS.filter(
    ({ method, parameters }) =>
      /^(Target|Browser|Storage)\./.test(method) &&
      method !== "Browser.cancelDownload" &&
      parameters.some(({ name }) => name in foreign),
  );
  expect(tried.length).toBeGreaterThan(20);
  for (const { method, parameters } of tried) {
    const params = Object.fromEntries(parameters.map(({ name }) => [name, foreign[name] ?? filler[name]]));
    for (const sessionId of [undefined, browserSession, b.page.sessionId]) {
      await expect(b.client.send(method, params, sessionId), method).rejects.toThrow(
        /^(UNAVAILABLE|SCOPE_DENIED)/,
      );
    }
  }
  await expect(b.client.send("Runtime.evaluate", { expression: "1" }, a.page.sessionId)).rejects.toThrow(
    "not found",
  );
  expect((await a.page.send("Runtime.evaluate", { expression: "location.pathname" })).result.value).toBe(
    "/private",
  );
});

test("subscriptions tell of the lane's own targets, and of no others", async () => {
  const b = await open();
  const { sessionId: browserSession } = await b.client.send("Target.attachToBrowserTarget");
  for (const sessionId of [undefined, browserSession, b.page.sessionId]) {
    await b.client.send("Target.setDiscoverTargets", { discover: true, filter: [{}] }, sessionId);
    await b.client.send(
      "Target.setAutoAttach",
      { autoAttach: true, waitForDebuggerOnStart: true, flatten: true },
      sessionId,
    );
  }
  const a = await world.drive();
  await (await a.context.newPage()).goto(world.shop.url("/private"));
  const { targetId } = await b.client.send("Target.createTarget", { url: "about:blank" });

  const told = b.client.messages
    .flatMap(({ params }) => params?.targetInfo ?? [])
    .filter(({ type }) => type !== "browser");
  expect(new Set(told.map((info) => info.browserContextId))).toEqual(new Set([b.page.browserContextId]));
  expect(told.map((info) => info.targetId)).toContain(targetId);
});

test("addresses that are not web content stay shut, however they are spelled", async () => {
  const { client, page } = await open();
  const file = pathToFileURL(import.meta.filename).href;
  const addresses = [
    file,
    ` \tFI\nLE${file.slice(4)}`,
    `view-source:${file}`,
    `blob:${file}`,
    `filesystem:${file}`,
    "chrome://version",
    "about:version",
    "devtools://devtools/bundled/inspector.html",
    "javascript:1",
  ];
  for (const url of addresses) {
    await expect(page.send("Page.navigate", { url })).rejects.toThrow("ORIGIN_DENIED");
    await expect(client.send("Target.createTarget", { url })).rejects.toThrow("ORIGIN_DENIED");
    await expect(page.send("Network.loadNetworkResource", { url, options: {} })).rejects.toThrow(
      "ORIGIN_DENIED",
    );
    await expect(page.send("Fetch.continueRequest", { requestId: "1", url })).rejects.toThrow(
      "ORIGIN_DENIED",
    );
  }
  const responseHeaders = [{ name: "Location", value: file }];
  await expect(
    page.send("Fetch.fulfillRequest", { requestId: "1", responseCode: 302, responseHeaders }),
  ).rejects.toThrow("ORIGIN_DENIED");
});

test("what would act on the whole browser is refused", async () => {
  const { client, page } = await open();
  for (const method of [
    "Fetch.enable",
    "Storage.clearDataForOrigin",
    "Security.setIgnoreCertificateErrors",
    "Tracing.start",
  ]) {
    await expect(client.send(method)).rejects.toThrow("SCOPE_DENIED");
  }
  await expect(
    page.send("Target.sendMessageToTarget", { message: "{}", targetId: page.targetId }),
  ).rejects.toThrow("cannot check");
  await expect(
    page.send("Browser.grantPermissions", { permissions: ["clipboardReadWrite"] }),
  ).rejects.toThrow("clipboard");
});

test("copy and paste work in a lane, and never between two", async () => {
  const [a, b] = [await world.drive(), await world.drive()];
  for (const { page } of [a, b]) {
    await page.goto(world.shop.url("/"));
    await page.setContent("<input id=one><input id=two>");
  }
  await a.page.fill("#one", "only for A");
  await a.page.press("#one", "ControlOrMeta+a");
  await a.page.evaluate("document.execCommand('copy')");
  await a.page.press("#one", "ControlOrMeta+x");
  await a.page.press("#two", "ControlOrMeta+v");
  expect([await a.page.inputValue("#one"), await a.page.inputValue("#two")]).toEqual(["", "only for A"]);

  for (const keys of ["ControlOrMeta+v", "ControlOrMeta+Shift+v", "Shift+Insert"])
    await b.page.press("#one", keys);
  const session = await b.context.newCDPSession(b.page);
  await session.send("Input.dispatchKeyEvent", { type: "keyDown", commands: ["Paste"] });
  await session.send("Input.dispatchKeyEvent", { type: "keyDown", key: "Paste" });
  await session.send("Input.dispatchKeyEvent", { type: "keyDown", commands: ["PasteGlobalSelection"] });
  await b.page.click("#one", { button: "middle" });
  await b.page.evaluate("document.execCommand('paste')");
  expect(await b.page.inputValue("#one")).toBe("");
});

test("a selection in a frame of another origin is copied, whether or not that is of the same site", async () => {
  const sibling = await world.receiver.site("sibling", { host: new URL(world.shop.origin).hostname });
  const partner = await world.receiver.site("partner");
  const { page } = await world.drive({ allow: [world.shop.origin, partner.origin, sibling.origin] });
  await page.goto(world.shop.url("/"));
  for (const site of [partner, sibling]) {
    await page.setContent(`<input><iframe src="${site.url("/")}"></iframe>`);
    const frame = await (await page.$("iframe")).contentFrame();
    await frame.setContent(`<input value="${site.origin}">`);
    for (const keys of ["ControlOrMeta+a", "ControlOrMeta+c"]) await frame.press("input", keys);
    await page.press("input", "ControlOrMeta+v");
    expect(await page.inputValue("input")).toBe(site.origin);
  }
});

test("a middle click opens a link in a new tab, from a frame too", async () => {
  const { page, context } = await world.drive();
  await page.goto(world.shop.url("/"));
  await page.setContent(`<p>Above</p><iframe srcdoc="<a href='/in-a-tab'>Open</a>"></iframe>`);
  const opened = context.waitForEvent("page");
  await page.frameLocator("iframe").getByText("Open").click({ button: "middle" });
  await (await opened).waitForURL(world.shop.url("/in-a-tab"));
  expect(page.url()).toBe(world.shop.url("/"));
});

test("a context that a client makes is under the lane's rules, whatever proxy it asks for", async () => {
  const trap = await world.receiver.listener("proxy");
  const { browser, lease } = await world.drive();
  const page = await (
    await browser.newContext({ proxy: { server: `http://127.0.0.1:${trap.port}` }, ignoreHTTPSErrors: true })
  ).newPage();
  expect((await page.goto(world.shop.url("/"))).status()).toBe(200);
  expect((await page.goto(world.other.url("/"))).headers()["laneproof-code"]).toBe("ORIGIN_DENIED");
  expect([
    ...world.receiver.journal({ site: "proxy" }),
    ...world.receiver.journal({ site: "other" }),
  ]).toEqual([]);

  const watcher = await rawClient(lease.cdpUrl);
  const contexts = async () => (await watcher.send("Target.getBrowserContexts")).browserContextIds.length;
  expect(await contexts()).toBe(1);
  await browser.close();
  await expect.poll(contexts).toBe(0);
});

test("Browser.close ends only that client's connection", async () => {
  const lane = await world.drive();
  const other = await puppeteer.connect({ browserWSEndpoint: lane.lease.cdpUrl });
  await (await other.newPage()).goto(world.shop.url("/"));
  await other.close();
  expect(lane.context.pages()).toHaveLength(2);
  expect(await lane.page.evaluate("1 + 1")).toBe(2);
});

test("with exportCookies off, no reply or event holds a cookie's value, and the server still gets it", async () => {
  world.shop.route("/sign-in", () => {
    const headers = [
      ["set-cookie", "sid=VALUE-1; HttpOnly; Secure"],
      ["set-cookie", "bad=VALUE-2; Domain=else.example"],
      ["set-cookie", "far=VALUE-3; HttpOnly; Path=/far"],
      ["location", "/home"],
    ];
    return new Response(null, { status: 302, headers });
  });
  const heard = async (exportCookies) => {
    const { client, page } = await open({ exportCookies, effects: "allow" });
    client.socket.on("message", (bytes: Buffer) => {
      const { method, params } = JSON.parse(String(bytes));
      if (method === "Fetch.requestPaused")
        void page
          .send("Fetch.continueRequest", { requestId: params.requestId, interceptResponse: true })
          .catch(() => {});
    });
    for (const domain of ["Network", "Audits", "Log", "Fetch"]) await page.send(`${domain}.enable`);
    await page.goto(world.shop.url("/sign-in"));
    await page.send("Runtime.evaluate", {
      awaitPromise: true,
      expression: "new Promise((opened) => (new WebSocket('/socket').onopen = opened))",
    });
    const options = { disableCache: true, includeCredentials: true };
    await page.send("Network.loadNetworkResource", {
      frameId: page.targetId,
      url: world.shop.url("/sign-in"),
      options,
    });
    await Promise.allSettled(
      ["Network.getCookies", "Network.getAllCookies", "Storage.getCookies"].map((method) =>
        page.send(method),
      ),
    );
    return client.messages.filter((message) => JSON.stringify(message).includes("VALUE-"));
  };
  expect((await heard(true)).length).toBeGreaterThan(5);
  expect(await heard(false)).toEqual([]);
  expect(world.receiver.journal({ kind: "request", path: "/home" }).at(-1).cookies).toEqual(["sid"]);
});

test("garbage gets an error, and the connection goes on", async () => {
  const { client, page } = await open();
  for (const text of ["", "null", "[1]", '{"id":"1","method":"Page.enable"}', "\0"]) client.socket.send(text);
  client.socket.send(
    `{"id":-5,"method":"Runtime.evaluate","sessionId":"${page.sessionId}","params":{"a":${"[".repeat(50_000)}${"]".repeat(50_000)}}}`,
  );
  await expect(page.send("Page.navigate", { url: 5 })).rejects.toThrow('"url" must be a string');
  await expect(page.send("Page.enable", [])).rejects.toThrow("must be an object");
  expect(client.messages.filter(({ error }) => error?.message.startsWith("INVALID"))).toHaveLength(7);
  expect(client.messages.find(({ id }) => id === -5).error.message).toMatch(/^LIMIT: /);
  expect((await page.send("Runtime.evaluate", { expression: "1 + 1" })).result.value).toBe(2);
});

test("a hung page, a flood and a client that stops reading do not stall a neighbour", async () => {
  const [hung, flood, deaf, neighbour] = [await open(), await open(), await open(), await open()];
  for (const { page } of [hung, flood, deaf, neighbour])
    await page.send("Runtime.evaluate", { expression: "0" });
  void hung.page.send("Runtime.evaluate", { expression: "for (;;);" }).catch(() => {});
  deaf.client.socket.pause();
  for (let count = 0; count < 20; count++)
    void deaf.page.send("Runtime.evaluate", { expression: "'x'.repeat(1e6)" });
  const floods = Array.from({ length: 10_000 }, () =>
    flood.page.send("Runtime.evaluate", { expression: "1" }).catch(() => {}),
  );
  const first = await Promise.race([
    floods.at(-1).then(() => "flood"),
    neighbour.page.send("Runtime.evaluate", { expression: "1" }).then(() => "neighbour"),
  ]);
  expect(first).toBe("neighbour");
});

test("arguments that would crash the shared browser are refused, and sound ones pass", async () => {
  const { page } = await open();
  await page.goto(world.shop.url("/"));
  const hinge = { orientation: "vertical", offset: 100, maskLength: 10 };
  const composition = { text: "a", selectionStart: 0, selectionEnd: 1 };
  for (const [method, sound, fatal] of [
    ["Emulation.setDisplayFeaturesOverride", { features: [hinge] }, { features: [] }],
    ["Input.imeSetComposition", composition, { replacementStart: -1, replacementEnd: -1 }],
    ["Page.printToPDF", { paperWidth: 1 }, { paperWidth: 1e-9 }],
    ["Page.printToPDF", { paperHeight: 1 }, { paperHeight: 1e-9 }],
    ["Storage.overrideQuotaForOrigin", { origin: world.shop.origin, quotaSize: 1000 }, { quotaSize: -1 }],
  ]) {
    await expect(page.send(method, { ...sound, ...fatal })).rejects.toThrow(/^INVALID: /);
    await page.send(method, sound);
  }
});

test("Playwright takes a tab's picture while another is in front, and it shows the latest change", async () => {
  const { page, context } = await world.drive();
  await page.goto(world.shop.url());
  await (await context.newPage()).goto(world.shop.url());
  const before = await page.screenshot();
  await page.evaluate(() => (document.body.style.background = "red"));
  expect((await page.screenshot()).equals(before)).toBe(false);
});
