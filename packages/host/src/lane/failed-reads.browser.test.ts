import puppeteer from "puppeteer-core";
import { expect, test } from "vitest";
import { deadPort, rawClient, useHost } from "../host.harness.ts";
import { siteKeys, startSite } from "../network-door/door.harness.ts";
import { toolsOf } from "../tools/tools.harness.ts";

const world = useHost({ ca: [siteKeys.cert] });
const TOKEN = "kJ8sD2mQx91LpZ4vTn7bQw3e";
const PAGE = `<!doctype html><link rel="icon" href="data:,"><script>window.saw = window.early</script>
<a id="blank" target="_blank" href="/popup">a</a> <a id="failing" target="_blank" href="/down">b</a>
<form method="post" action="/order"><button id="order">Order</button></form>`;
const WORKER = `addEventListener("fetch", (event) =>
  event.respondWith(fetch(event.request).catch(() => new Response("offline"))))`;

async function startShop(protocol) {
  const site = await startSite(protocol, (request, response) => {
    const [path] = request.url.split("?");
    if (path === "/down") request.socket.destroy();
    else if (path === "/proxy") response.writeHead(407).end();
    else if (path === "/order") response.writeHead(303, { location: "/down" }).end();
    else if (path === "/worker.js")
      response.writeHead(200, { "content-type": "text/javascript" }).end(WORKER);
    else response.writeHead(200, { "content-type": "text/html", "set-cookie": "a=1" }).end(PAGE);
  });
  return { ...site, origin: site.origin.replace("site.test", "127.0.0.1") };
}

test("a read that fails upstream is a network error, with the name that a bare browser gives it", async () => {
  const sites = [await startShop("http"), await startShop("https"), await startShop("h2")];
  const dead = `http://127.0.0.1:${await deadPort()}`;
  const { id, page } = await world.drive({ allow: [dead, ...sites.map(({ origin }) => origin)] });
  for (const { origin, arrived } of sites) {
    await page.goto(origin);
    // This leaves the browser idle connections, on each of which it could try again.
    await page.evaluate(() => Promise.all([1, 2, 3].map(async (n) => (await fetch(`/?${n}`)).text())));
    const failed = page.waitForEvent("requestfailed");
    expect(await page.evaluate(() => fetch("/proxy").catch(String))).toMatch("Failed to fetch");
    expect((await failed).failure().errorText).toBe("net::ERR_UNEXPECTED_PROXY_AUTH");
    expect(arrived.filter((line) => line === "GET /proxy")).toHaveLength(1);
  }

  await page.evaluate(() =>
    navigator.serviceWorker.register("/worker.js").then(() => navigator.serviceWorker.ready),
  );
  await page.reload();
  expect(await page.evaluate(async (url) => (await fetch(url)).text(), dead)).toBe("offline");

  const errorPage = page.waitForEvent("framenavigated");
  await expect(page.goto(`${dead}/#part`)).rejects.toThrow("net::ERR_CONNECTION_REFUSED");
  await errorPage;
  for (const data of ["document.cookie", "localStorage"])
    await expect(page.evaluate(data)).rejects.toThrow("SecurityError");
  const { outcome, observation } = await world.client.ready(id, { timeoutMs: 1 });
  expect([outcome, observation]).toMatchObject([
    "timeout",
    { origin: dead, error: "ERR_CONNECTION_REFUSED" },
  ]);
  const { events } = await world.client.history(id);
  expect(events.filter(({ subject }) => subject === dead)).toMatchObject([
    { code: "UPSTREAM_FAILED", error: "ERR_CONNECTION_REFUSED" },
  ]);
});

test("the tools give the reason once, work on the error page, and still tell of a change before it", async () => {
  const { origin, arrived } = await startShop("http");
  const dead = `http://127.0.0.1:${await deadPort()}`;
  const { lease } = await world.lane({ allow: [origin, dead], effects: "allow" });
  const call = toolsOf(world, lease);
  await call("navigate", { url: origin });
  const expression = `Promise.allSettled([1, 2, 3].map((n) => fetch("${dead}/" + n + "?key=${TOKEN}")))`;
  const { news } = await call("cdp", {
    method: "Runtime.evaluate",
    params: { expression, awaitPromise: true },
  });
  expect(news).toMatchObject([{ kind: "failed", error: "ERR_CONNECTION_REFUSED", count: 3 }]);
  expect(JSON.stringify(news)).not.toContain(TOKEN);

  await expect(call("navigate", { url: dead })).rejects.toThrow(/ERR_CONNECTION_REFUSED.*has started/);
  expect(await call("snapshot")).toMatchObject({ outcome: "done", url: `${dead}/` });
  expect(await call("back")).toMatchObject({ status: 200 });

  const ordered = await call("click", { selector: "#order" });
  expect(ordered.news).toMatchObject([
    { kind: "in-doubt" },
    { kind: "failed", text: expect.stringMatching(/The change before it .* was sent/) },
  ]);
  const before = arrived.length;
  await call("cdp", { method: "Page.reload" });
  await expect.poll(() => arrived.slice(before)).toContain("GET /down");
  expect(arrived.filter((line) => line.startsWith("POST"))).toEqual(["POST /order"]);
});

test("a popup with no opener gets its client's init script, and its first request ends", async () => {
  const { origin } = await startShop("http");
  const { lease, browser, context, page } = await world.drive({ allow: [origin] });
  await context.addInitScript("window.early = true");
  await page.goto(origin);
  const opening = (link, end) =>
    Promise.all([context.waitForEvent("page"), context.waitForEvent(end), page.click(link)]);
  const [popup] = await opening("#blank", "requestfinished");
  await popup.waitForLoadState();
  expect(await popup.evaluate("window.saw")).toBe(true);
  const [failing, request] = await opening("#failing", "requestfailed");
  expect(request.failure().errorText).toBe("net::ERR_EMPTY_RESPONSE");
  await failing.close();

  // What the client installed goes with it.
  await browser.close();
  const other = await puppeteer.connect({ browserWSEndpoint: lease.cdpUrl });
  const kept = (await other.pages()).find((one) => one.url().endsWith("/popup"));
  await kept.reload();
  expect(await kept.evaluate("window.saw")).toBeUndefined();
  const opened = new Promise((resolve) => kept.once("popup", resolve));
  await kept.evaluate("void open('/second', '', 'noopener')");
  expect((await opened).url()).toBe(`${origin}/second`);
  await other.disconnect();
});

test("a popup loads although the client that it waited for has left", async () => {
  const { origin, arrived } = await startShop("http");
  const client = await rawClient((await world.lane({ allow: [origin] })).lease.cdpUrl);
  const page = await client.page();
  await page.goto(origin);
  await client.send("Target.setAutoAttach", {
    autoAttach: true,
    waitForDebuggerOnStart: true,
    flatten: true,
  });
  await page.send("Runtime.evaluate", { expression: "void open('/left', '', 'noopener')" });
  await expect.poll(() => client.messages.some(({ params }) => params?.waitingForDebugger)).toBe(true);
  expect(arrived).not.toContain("GET /left");
  client.socket.close();
  await expect.poll(() => arrived).toContain("GET /left");
});
