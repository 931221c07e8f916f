import { buffer } from "node:stream/consumers";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { findBrowser } from "../browser/find.ts";
import { type Handler, identity, siteKeys, startDoor, startSite } from "./door.harness.ts";
import { spkiHashOf } from "./identity.ts";
import type { NetworkDoor } from "./door.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await chromium.launch({
    executablePath: findBrowser(),
    args: [
      `--ignore-certificate-errors-spki-list=${identity.spkiHash},${spkiHashOf(siteKeys.cert)}`,
      "--host-resolver-rules=MAP site.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
});
afterAll(() => browser.close());

/** Without a door, this is the control. */
async function openPage(url: string, door?: NetworkDoor) {
  const context = await browser.newContext(
    door && { proxy: { ...door.access, server: door.access.proxyServer, bypass: "<-loopback>" } },
  );
  onTestFinished(() => context.close());
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

// A request for an icon could take the warm connection that a test is about to use.
const HOME = '<!doctype html><link rel="icon" href="data:,"><body>home';

function withHome(handler: Handler): Handler {
  return (request, response) =>
    ["/", "/favicon.ico"].includes(request.url!)
      ? response.writeHead(200, { "content-type": "text/html" }).end(HOME)
      : handler(request, response);
}

async function save(path: string) {
  const response = await fetch(path, { method: "POST", body: "change" }).catch(() => undefined);
  return `${response?.status} ${await response?.text().then(
    () => "whole",
    () => "broken",
  )}`;
}

describe.each(["http", "https"] as const)("on an %s site", (protocol) => {
  test("Chromium repeats a POST by itself, but not behind the door", async () => {
    const site = await startSite(
      protocol,
      withHome(async (request, response) => {
        await buffer(request);
        const fault = request.url!.split("/")[2];
        if (fault === "hang-up") request.socket.destroy();
        else if (fault === "head-only")
          request.socket.end("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nbad chunk");
        else response.writeHead(Number(fault)).end();
      }),
    );
    const arrivals = (path: string) => site.arrived.filter((line) => line === `POST ${path}`).length;
    const [bare, guarded] = [
      await openPage(site.origin),
      await openPage(site.origin, await startDoor([site.origin])),
    ];

    for (const fault of ["hang-up", "408", "421"]) {
      for (const page of [bare, guarded]) await page.reload();
      await bare.evaluate(save, `/bare/${fault}`);
      expect(arrivals(`/bare/${fault}`), fault).toBeGreaterThan(1);
      expect(await guarded.evaluate(save, `/door/${fault}`)).toBe("502 whole");
      expect(arrivals(`/door/${fault}`), fault).toBe(1);
    }
    expect(await guarded.evaluate(save, "/door/head-only")).toMatch(/^(200|undefined) (broken|undefined)$/);
    expect(arrivals("/door/head-only")).toBe(1);
  });

  test("a page works, and the gate is told what each request is for", async () => {
    const site = await startSite(
      protocol,
      withHome((request, response) => {
        if (request.url === "/events")
          response.writeHead(200, { "content-type": "text/event-stream" }).write("data: news\n\n");
        else if (request.url === "/private" && !request.headers.authorization)
          response.writeHead(401, { "www-authenticate": 'Basic realm="r"' }).end();
        else
          response
            .writeHead(200, { "set-cookie": ["a=1", "b=2"] })
            .end(request.headers.authorization ?? request.headers.cookie);
      }),
    );
    new WebSocketServer({ server: site.server as never }).on("connection", (peer) =>
      peer.on("message", (data) => peer.send(`${(data as Buffer).toString()}!`)),
    );
    const door = await startDoor([site.origin]);
    const page = await openPage(site.origin, door);
    const found = await page.evaluate(async () => {
      const next = (target: EventTarget, type: string) =>
        new Promise<MessageEvent>((resolve) => target.addEventListener(type, resolve as EventListener));
      await next(
        document.body.appendChild(Object.assign(document.createElement("iframe"), { src: "/frame" })),
        "load",
      );
      const socket = new WebSocket(`${location.origin.replace("http", "ws")}/socket`);
      await next(socket, "open");
      socket.send("hi");
      const echo = (await next(socket, "message")).data;
      const event = (await next(new EventSource("/events"), "message")).data;
      const cookies = await (await fetch("/fetch")).text();
      const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
      return { echo, event, cookies, secure: isSecureContext, protocol: navigation!.nextHopProtocol };
    });
    const secure = protocol === "https";
    expect(found).toEqual({
      echo: "hi!",
      event: "news",
      cookies: "a=1; b=2",
      secure,
      protocol: secure ? "h2" : "http/1.1",
    });

    const ours = door.asked.filter(({ url }) => url.hostname === "site.test");
    expect(Object.fromEntries(ours.map(({ url, purpose }) => [url.pathname, purpose]))).toMatchObject({
      "/": "navigation",
      "/frame": secure ? "frame" : "navigation",
      "/socket": "websocket",
      "/events": "resource",
      "/fetch": "resource",
    });
    expect(ours.filter(({ background }) => background)).toEqual([]);

    await page.goto(`${site.origin.replace("//", "//me:pw@")}/private`);
    expect(await page.textContent("body")).toBe(`Basic ${btoa("me:pw")}`);
  });

  test("a page can read a refusal, from another origin and after a large upload", async () => {
    const [site, other] = [
      await startSite(
        protocol,
        withHome(() => {}),
      ),
      await startSite(protocol),
    ];
    const page = await openPage(site.origin, await startDoor([site.origin], { effects: "none" }));
    const codes = await page.evaluate(async (elsewhere) => {
      const answers = [
        await fetch(elsewhere, { credentials: "include" }),
        await fetch("/up", { method: "POST", body: new Blob([new Uint8Array(20_000_000)]) }),
      ];
      return answers.map((answer) => `${answer.status} ${answer.headers.get("laneproof-code")}`);
    }, other.origin);
    expect(codes).toEqual(["403 ORIGIN_DENIED", "403 EFFECT_DENIED"]);
    expect(other.sockets).toEqual([]);
  });
});

test("an HTTP/2 answer that is broken off does not look whole to the page", async () => {
  const site = await startSite(
    "h2",
    withHome((_request, response) => response.write("half")),
  );
  const page = await openPage(site.origin, await startDoor([site.origin]));
  const response = await page.evaluateHandle(() => fetch("/stream"));
  for (const socket of site.sockets) socket.destroy();
  expect(await response.evaluate((answer) => answer.text().catch(() => "broken"))).toBe("broken");
});
