import { once } from "node:events";
import { readdir, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { HostClient } from "../client/host-client.ts";
import { useHost } from "../host.harness.ts";
import { siteKeys, startSite } from "../network-door/door.harness.ts";
import { oneTimeCode } from "./one-time-code.ts";
import { addSecret, listSecrets, removeSecret } from "./operate.ts";

const VALUE = "Zebra7 &=+%\"<é>\\'Quilt";
const SEED = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ";
const P = "lp-secret-shop";
const spans = [];
const world = useHost({ ca: [siteKeys.cert], onSpan: (span) => spans.push(span) });
const arrived = [];
const notices = {};
let origin;

const server = createServer((request, response) => void serve(request, response));
async function serve(request, response) {
  const body = await text(request);
  const { authorization } = request.headers;
  const { password, mode } = body.startsWith("{")
    ? JSON.parse(body)
    : Object.fromEntries(new URLSearchParams(body));
  if (request.method === "POST" || authorization)
    arrived.push({ path: request.url, password, body, authorization });
  const html = { "content-type": "text/html; charset=utf-8" };
  if (mode === "away") response.writeHead(307, { location: `${world.other.origin}/login` }).end();
  else if (mode === "echo") {
    const escaped = encodeURIComponent(password);
    response.writeHead(200, {
      "content-encoding": "gzip",
      "set-cookie": `last=${escaped}`,
      "x-was": escaped,
    });
    response.end(gzipSync(JSON.stringify({ password, all: Buffer.from(body).toString("base64") })));
  } else if (mode === "flash")
    response.writeHead(303, { location: `/flash?${new URLSearchParams({ password })}` }).end();
  else if (mode === "cut") request.socket.destroy();
  else if (request.url === "/notices") notices.resolve(response.writeHead(200, html));
  else if (request.url === "/inbox") {
    const from = Number(/\d+/.exec(request.headers.range)?.[0] ?? 0);
    response.writeHead(from > 0 ? 206 : 200, html).end(`Wrong: ${arrived.at(-1).password}`.slice(from));
  } else if (mode === "fail") response.writeHead(401).end();
  else if (request.url === "/locked")
    response.writeHead(401, { "www-authenticate": 'Basic realm="wiki"' }).end();
  else if (request.method === "POST") response.writeHead(303, { location: "/home" }).end();
  else if (request.url.startsWith("/flash"))
    response.writeHead(200, html).end(`Wrong: ${arrived.at(-1).password}`);
  else if (request.url === "/headers")
    response.end(`${authorization} ${Buffer.from(authorization?.slice(6) ?? "", "base64").toString()}`);
  else
    response
      .writeHead(200, html)
      .end(
        '<form method="post" action="/login"><input name="password" type="password"><button>In</button></form>',
      );
}
beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  origin = `http://127.0.0.1:${server.address().port}`;
});
afterAll(() => server.close().closeAllConnections());

async function open(declaration) {
  arrived.length = 0;
  const lane = await world.drive({ allow: [origin, world.other.origin], ...declaration });
  await lane.page.goto(origin);
  const send = (path, fields) =>
    lane.page.evaluate(
      async ([to, json]) => {
        const answer = await fetch(to, json && { method: "POST", body: JSON.stringify(json) });
        return `${answer.status} ${answer.url} ${[...answer.headers].join()} ${await answer.text()} ${document.cookie}`;
      },
      [path, fields],
    );
  return { ...lane, send };
}

test("a read-only lane signs in, and the value goes nowhere else", async () => {
  await addSecret(world.stateDir, { name: "shop", url: origin, value: VALUE });
  const { page, context, send, id, lease } = await open({ secrets: ["shop"] });
  expect(await new HostClient({ url: world.host.url, token: lease.token }).tool("secrets")).toMatchObject({
    secrets: [{ name: "shop", kind: "password", origin, placeholder: P }],
  });
  const events = [];
  const cdp = await context.newCDPSession(page);
  cdp.on("event", (event) => events.push(event));
  await cdp.send("Network.enable");

  await page.fill("input", P);
  await Promise.all([page.waitForURL("**/home"), page.click("button")]);
  expect(arrived.splice(0)).toMatchObject([{ path: "/login", password: VALUE }]);

  expect(await send("/comments", { password: P })).toMatch(/^403 .*SCOPE_DENIED.*usual sign-in path/s);
  expect(await send("/comments", { text: "a" })).toMatch(/^403 .*EFFECT_DENIED/s);
  expect(await send("/login", { password: "guess" })).toMatch(/^403 .*EFFECT_DENIED/s);
  expect(arrived).toEqual([]);

  const asked = new Promise((resolve) => (notices.resolve = resolve));
  const early = send("/notices");
  const waiting = await asked;
  await send("/login", { password: P, mode: "cut" });
  waiting.end(`Wrong: ${arrived.at(-1).password}`);
  const inPart = () => fetch("/inbox", { headers: { range: "bytes=9-" } }).then((answer) => answer.text());
  for (const shown of [await early, await send("/inbox"), await page.evaluate(inPart)])
    expect(shown).toContain("Wrong: lp-removed");
  arrived.length = 0;

  const answers = [];
  for (const mode of ["away", "echo", "flash"]) answers.push(await send("/login", { password: P, mode }));
  expect(arrived.map(({ password }) => password)).toEqual([VALUE, VALUE, VALUE]);
  expect(answers[0]).toMatch(/SCOPE_DENIED.*only for http/);
  expect(answers[1]).toMatch(
    /x-was,lp-removed.*"password":"lp-removed","all":"\w+lp-removed.*last=lp-removed/,
  );
  expect(answers[2]).toMatch(/flash\?password=lp-removed .*Wrong: lp-removed/);

  const record = await world.client.release(id, lease.epoch);
  expect(JSON.stringify(record)).toContain('"secret-used"');
  expect(JSON.stringify(events)).toContain(P);
  const files = await readdir(world.stateDir, { recursive: true, withFileTypes: true });
  const stored = files.filter(
    (file) => file.isFile() && !/\.lock|browser|profile/.test(join(file.path, file.name)),
  );
  const texts = await Promise.all(
    stored.map((file) => readFile(join(file.path, file.name), "latin1").catch(() => "")),
  );
  expect(/Zebra7|Quilt/.exec(JSON.stringify([answers, events, record, spans, texts]))).toBeNull();
});

test("rules still judge a sign-in, a code is made after its approval, and failed tries have a limit", async () => {
  await addSecret(world.stateDir, {
    name: "shop",
    url: origin,
    command: [process.execPath, "-p", "'from-command'"],
  });
  const { placeholder } = await addSecret(world.stateDir, {
    name: "code",
    url: origin,
    kind: "totp",
    value: SEED,
  });
  const rules = [
    { url: "/signin", effect: "deny" },
    { url: "/otp", effect: "approve" },
  ];
  const { send, id } = await open({ secrets: ["shop", "code"], effects: "approve", rules });
  expect(await send("/signin", { password: P })).toMatch(/A rule of this lane denies/);

  const held = send("/otp", { code: placeholder });
  const effect = await vi.waitUntil(
    async () => (await world.client.effects(id)).find(({ state }) => state === "held"),
    30_000,
  );
  const later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
  const code = await oneTimeCode(SEED, false);
  await world.client.approve(effect.id);
  await held.finally(() => later.mockRestore());
  expect(arrived.splice(0)).toMatchObject([{ body: `{"code":"${code}"}` }]);

  const tries = await Promise.all(
    [1, 2, 3, 4, 5].map((n) => send("/login", { password: P, mode: "fail", n })),
  );
  expect(tries.map((answer) => Number(answer.slice(0, 3))).toSorted((a, b) => a - b)).toEqual([
    401, 401, 401, 429, 429,
  ]);
  expect(arrived.map(({ password }) => password)).toEqual(Array(3).fill("from-command"));
  expect((await listSecrets(world.stateDir)).secrets).toMatchObject([{ paused: false }, { paused: true }]);

  removeSecret(world.stateDir, "shop");
  expect(await send("/login", { password: P })).toMatch(/may have been removed/);
  await expect(world.lane({ secrets: ["shop"] })).rejects.toThrow(/There is no secret "shop"/);
  await expect(world.lane({ secrets: ["code"] })).rejects.toThrow(/Add --allow http/);
});

test("HTTP Basic goes to its origin alone, is not echoed, and stops when it is removed", async () => {
  await addSecret(world.stateDir, { name: "wiki", url: origin, kind: "basic", user: "ada", value: VALUE });
  const { page, send } = await open({
    secrets: ["wiki"],
    allow: [origin, origin.replace("127.0.0.1", "localhost")],
  });
  expect(await send("/headers")).toMatch(/ Basic lp-removed=* ada:lp-removed /);
  expect(arrived.at(-1).authorization).toBe(`Basic ${Buffer.from(`ada:${VALUE}`).toString("base64")}`);
  await page.goto(`${origin.replace("127.0.0.1", "localhost")}/headers`);
  expect(await page.textContent("body")).toMatch(/^undefined/);

  await page.goto(origin);
  const statuses = [];
  for (let tries = 0; tries < 4; tries++) statuses.push((await send("/locked")).slice(0, 3));
  expect(statuses).toEqual(["401", "401", "401", "429"]);
  removeSecret(world.stateDir, "wiki");
  expect(await send("/headers")).toMatch(/^200 .* undefined/);
});

test("over HTTP/2 a multipart sign-in arrives whole, a stream flows, and an unreadable answer is withheld", async () => {
  const bodies = [];
  const { port } = await startSite("h2", async (request, response) => {
    const body = await text(request);
    if (body !== "") bodies.push(body);
    if (request.url === "/events") return response.write(`data: ${VALUE}\n\n`);
    if (request.url === "/zstd") response.setHeader("content-encoding", "zstd");
    if (request.url === "/login") response.setHeader("content-encoding", "br");
    return response.end(request.url === "/login" ? brotliCompressSync(body) : "ok");
  });
  const url = `https://127.0.0.1:${port}`;
  await addSecret(world.stateDir, { name: "shop", url, value: VALUE });
  await addSecret(world.stateDir, { name: "wiki", url, kind: "basic", user: "ada", value: VALUE });
  const { page } = await world.drive({ allow: [url], secrets: ["shop", "wiki"] });
  await page.goto(url);
  const [echo, head, event, withheld] = await page.evaluate(async (placeholder) => {
    const body = new FormData();
    body.set("password", placeholder);
    return [
      await (await fetch("/login", { method: "POST", body })).text(),
      (await fetch("/login", { method: "HEAD" })).status,
      new TextDecoder().decode((await (await fetch("/events")).body.getReader().read()).value),
      await (await fetch("/zstd")).text(),
    ];
  }, P);
  expect(bodies).toEqual([echo.replace("lp-removed", VALUE)]);
  expect(echo).toContain('name="password"\r\n\r\nlp-removed\r\n--');
  expect([head, event]).toEqual([200, "data: lp-removed\n\n"]);
  expect(withheld).toMatch(/UPSTREAM_FAILED.*withheld/);
});
