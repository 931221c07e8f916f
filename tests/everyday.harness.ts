import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { connect } from "puppeteer-core";
import { expect } from "vitest";

/** What both clients must get. Each also reports values, such as pixels, that only need to match its other run. */
export const EXPECTED = {
  navigation: [200, "/site/plain.html", "Form", "Plain", 404],
  form: "typed on two an upload",
  chooser: "note.txt",
  screenshot: expect.stringMatching(/^PNG /),
  pdf: "%PDF",
  popup: "Plain",
  frame: "Pressed",
  workers: [["dedicated", "shared", "service"], "/site/dedicated.js", "/site/service.js"],
  socket: "echoed",
  dialog: "answered",
  cookies: ["given=1; served=2", ["given", "served"], ""],
  interception: ["mocked", "added", "aborted"],
  context: ["", 12],
  scripts: ["early", 42, "logged"],
  emulation: [400, true],
  download: "a report",
  posts: ["/echo"],
};

export function serveEverydaySite(...sites) {
  for (const site of sites) {
    site.folder("/site", join(import.meta.dirname, "everyday-site"));
    site.redirect("/moved", "/site/plain.html");
    site.route("/missing", () => new Response("Nothing here", { status: 404 }));
    site.route("/header", ({ headers }) => new Response(headers.get("x-test")));
    site.route("/cookies", ({ headers }) => new Response(headers.get("cookie")));
    site.route("/set-cookie", () => new Response("", { headers: { "set-cookie": "served=2; HttpOnly" } }));
    site.route(
      "/report",
      () =>
        new Response("a report", { headers: { "content-disposition": "attachment; filename=report.txt" } }),
    );
    site.route("POST /echo", async (request) => {
      const values = [...(await request.formData()).values()].map(async (value) =>
        typeof value === "string" ? value : value.text(),
      );
      return new Response((await Promise.all(values)).join(" "));
    });
  }
}

const call = (page, name, ...args) =>
  page.evaluate(`import("/site/page.js").then((page) => page.${name}(...${JSON.stringify(args)}))`);
const pixels = (png) =>
  `${Buffer.from(png).toString("latin1", 1, 4)} ${createHash("sha256").update(png).digest("hex")}`;
const magic = (pdf) => Buffer.from(pdf).toString("latin1", 0, 4);
const once = (emitter, event) => new Promise((resolve) => emitter.once(event, resolve));
const names = (cookies) => cookies.map(({ name }) => name).toSorted();

/** The operations that both clients spell alike. */
function commonSteps(page, shop) {
  return {
    async navigation() {
      const status = (await page.goto(shop.url("/moved"))).status();
      const landed = new URL(page.url()).pathname;
      await page.goto(shop.url("/site/form.html"));
      await page.reload();
      const title = await page.title();
      await page.goBack();
      return [status, landed, title, await page.title(), (await page.goto(shop.url("/missing"))).status()];
    },
    // Clipped, because a bare browser's first window has an info bar that makes its pages shorter (Chromium 156).
    screenshot: async () => pixels(await page.screenshot({ clip: { x: 0, y: 0, width: 800, height: 400 } })),
    pdf: async () => magic(await page.pdf()),
    socket: () => call(page, "socket"),
    dialog() {
      page.once("dialog", (dialog) => void dialog.accept("answered"));
      return page.evaluate("prompt('Well?')");
    },
  };
}

/** Runs each step from a freshly loaded form. */
async function perform(page, shop, steps) {
  const results = {};
  for (const [name, step] of Object.entries({ ...commonSteps(page, shop), ...steps })) {
    await page.bringToFront();
    await page.goto(shop.url("/site/form.html"));
    results[name] = await step().catch((cause) => {
      throw new Error(`The step "${name}" failed.`, { cause });
    });
  }
  return results;
}

export async function playwrightDay({ cdpUrl, shop, other, upload, downloadsDir }) {
  const browser = await chromium.connectOverCDP(cdpUrl);
  const [context] = browser.contexts();
  const page = await context.newPage();
  const results = await perform(page, shop, {
    snapshot: () => page.locator("body").ariaSnapshot(),
    async form() {
      await page.getByLabel("Text").fill("typ");
      await page.keyboard.type("ed");
      await page.check("#tick");
      await page.selectOption("#pick", "two");
      await page.setInputFiles("#file", upload);
      await page.click("#send");
      return page.innerText("pre");
    },
    async chooser() {
      const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.click("#file")]);
      await chooser.setFiles(upload);
      return page.evaluate("file.files[0].name");
    },
    async popup() {
      const [popup] = await Promise.all([page.waitForEvent("popup"), page.click("#popup")]);
      await popup.waitForLoadState();
      return popup.title().finally(() => popup.close());
    },
    async frame() {
      await call(page, "embed", other.url("/site/plain.html"));
      const button = page.frameLocator("iframe").locator("button");
      await button.press("Enter");
      return button.innerText();
    },
    async cookies() {
      await context.addCookies([{ name: "given", value: "1", url: shop.origin }]);
      await call(page, "text", "/set-cookie");
      const before = [await call(page, "text", "/cookies"), names((await context.storageState()).cookies)];
      await context.clearCookies();
      return [...before, await call(page, "text", "/cookies")];
    },
    async interception() {
      await page.route("**/mock", (route) => route.fulfill({ body: "mocked" }));
      await context.route("**/header", (route) => route.continue({ headers: { "x-test": "added" } }));
      await page.route("**/blocked", (route) => route.abort());
      return Promise.all(
        ["/mock", "/header", "/blocked"].map((path) => call(page, "text", path).catch(() => "aborted")),
      );
    },
    async context() {
      await page.evaluate("document.cookie = 'main=1'");
      const second = await browser.newContext({
        geolocation: { latitude: 12, longitude: 3 },
        permissions: ["geolocation"],
        locale: "de-DE",
      });
      const tab = await second.newPage();
      await tab.goto(shop.url("/site/plain.html"));
      return Promise.all([call(tab, "text", "/cookies"), call(tab, "latitude")]).finally(() =>
        second.close(),
      );
    },
    async scripts() {
      await page.addInitScript("window.planted = 'early'");
      await page.exposeFunction("twice", (value) => value * 2);
      await page.reload();
      const logged = page.waitForEvent("console", (message) => message.type() === "info");
      return [
        ...(await page.evaluate("console.info('logged'), Promise.all([planted, twice(21)])")),
        (await logged).text(),
      ];
    },
    async download() {
      const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
      await download.saveAs(join(downloadsDir, "saved.txt"));
      return readFileSync(join(downloadsDir, "saved.txt"), "utf8");
    },
    async tracing() {
      await context.tracing.start({ screenshots: true, snapshots: true });
      await page.reload();
      await context.tracing.stop({ path: join(downloadsDir, "trace.zip") });
      return existsSync(join(downloadsDir, "trace.zip"));
    },
    session: async () =>
      (await (await context.newCDPSession(page)).send("Runtime.evaluate", { expression: "1 + 1" })).result
        .value,
    async workers() {
      const [said, ...workers] = await Promise.all([
        call(page, "workers"),
        page.waitForEvent("worker"),
        context.waitForEvent("serviceworker"),
      ]);
      return [said, ...(await Promise.all(workers.map((worker) => worker.evaluate("location.pathname"))))];
    },
    async emulation() {
      await page.setViewportSize({ width: 400, height: 300 });
      await page.emulateMedia({ colorScheme: "dark" });
      return page.evaluate("[innerWidth, matchMedia('(prefers-color-scheme: dark)').matches]");
    },
  });
  await browser.close();
  return results;
}

export async function puppeteerDay({ cdpUrl, shop, other, upload, downloadsDir }) {
  const browser = await connect({
    browserWSEndpoint: cdpUrl,
    downloadBehavior: { policy: "allow", downloadPath: downloadsDir },
  });
  const page = await browser.newPage();
  const results = await perform(page, shop, {
    snapshot: async () =>
      (await page.accessibility.snapshot()).children.map(({ role, name }) => [role, name]),
    async form() {
      await page.type("#text", "typed");
      await page.click("#tick");
      await page.select("#pick", "two");
      await (await page.$("#file")).uploadFile(upload);
      await Promise.all([page.waitForNavigation(), page.click("#send")]);
      return page.evaluate("document.body.innerText");
    },
    async chooser() {
      const [chooser] = await Promise.all([page.waitForFileChooser(), page.click("#file")]);
      await chooser.accept([upload]);
      return page.evaluate("file.files[0].name");
    },
    async popup() {
      const [popup] = await Promise.all([once(page, "popup"), page.click("#popup")]);
      await popup.waitForSelector("button");
      return popup.title().finally(() => popup.close());
    },
    async frame() {
      await call(page, "embed", other.url("/site/plain.html"));
      const frame = await page.waitForFrame(other.url("/site/plain.html"));
      await (await frame.waitForSelector("button")).press("Enter");
      return frame.evaluate("document.body.innerText");
    },
    async cookies() {
      await browser.setCookie({ name: "given", value: "1", domain: new URL(shop.origin).hostname });
      await call(page, "text", "/set-cookie");
      const before = [await call(page, "text", "/cookies"), names(await browser.cookies())];
      await browser.deleteCookie(...(await browser.cookies()));
      return [...before, await call(page, "text", "/cookies")];
    },
    async interception() {
      await page.setRequestInterception(true);
      page.on("request", (request) => {
        if (request.url().endsWith("/mock")) void request.respond({ body: "mocked" });
        else if (request.url().endsWith("/blocked")) void request.abort();
        else void request.continue({ headers: { ...request.headers(), "x-test": "added" } });
      });
      const texts = await Promise.all(
        ["/mock", "/header", "/blocked"].map((path) => call(page, "text", path).catch(() => "aborted")),
      );
      page.removeAllListeners("request");
      await page.setRequestInterception(false);
      return texts;
    },
    async context() {
      await page.evaluate("document.cookie = 'main=1'");
      const second = await browser.createBrowserContext();
      await second.overridePermissions(shop.origin, ["geolocation"]);
      const tab = await second.newPage();
      await tab.setGeolocation({ latitude: 12, longitude: 3 });
      await tab.goto(shop.url("/site/plain.html"));
      return Promise.all([call(tab, "text", "/cookies"), call(tab, "latitude")]).finally(() =>
        second.close(),
      );
    },
    async scripts() {
      await page.evaluateOnNewDocument("window.planted = 'early'");
      await page.exposeFunction("twice", (value) => value * 2);
      await page.reload();
      const logged = new Promise((resolve) =>
        page.on("console", (message) => message.type() === "info" && resolve(message.text())),
      );
      return [
        ...(await page.evaluate("console.info('logged'), Promise.all([planted, twice(21)])")),
        await logged,
      ];
    },
    // In a lane the file lands in the lane's folder, so that is the folder which the client names here.
    async download() {
      await page.click("#download");
      const read = () => readFileSync(join(downloadsDir, "report.txt"), "utf8");
      await expect.poll(read).not.toBe("");
      return read();
    },
    session: async () =>
      (await (await page.createCDPSession()).send("Runtime.evaluate", { expression: "1 + 1" })).result.value,
    async workers() {
      const service = browser
        .waitForTarget((target) => target.type() === "service_worker")
        .then((target) => target.worker());
      const [said, ...workers] = await Promise.all([
        call(page, "workers"),
        once(page, "workercreated"),
        service,
      ]);
      return [said, ...(await Promise.all(workers.map((worker) => worker.evaluate("location.pathname"))))];
    },
    async emulation() {
      await page.setViewport({ width: 400, height: 300 });
      await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
      return page.evaluate("[innerWidth, matchMedia('(prefers-color-scheme: dark)').matches]");
    },
  });
  await browser.disconnect();
  return results;
}
