import { execFile } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { startReceiver } from "@laneproof/receiver";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { laneproof, readJson, ROOT, startLaneproof } from "./prover.harness.ts";
import { hangUp, useRuns } from "./run.harness.ts";

const world = useRuns();
const recordOf = ({ stderr }) => readJson(/Its record is (.*)/.exec(stderr)![1]);
const runNode = (script, ...flags) =>
  world.cli(
    "run",
    "--ca",
    world.ca,
    "--allow",
    "shop.example",
    ...flags,
    "--",
    process.execPath,
    "-e",
    script,
  );
const laneNamed = async (name) => (await (await world.operator()).lanes()).find((lane) => lane.name === name);
const pageOf = async (cdpUrl) => (await chromium.connectOverCDP(cdpUrl)).contexts()[0].pages()[0];

test("runs that start at once over a stale serve.json share one host, and none ends another's browser", async () => {
  const squatter = await world.receiver.site("squatter", { scheme: "http", host: "127.0.0.1" });
  squatter.route("/v1/host", () => Response.json({ hello: "not a host" }));
  mkdirSync(world.state);
  writeFileSync(join(world.state, "serve.json"), JSON.stringify({ url: squatter.origin, token: "dead" }));
  const runs = await Promise.all([1, 2, 3].map(() => world.waiting("--idle-ms", "600000")));
  expect(new Set(runs.map(({ cdpUrl }) => new URL(cdpUrl).port)).size).toBe(1);
  expect(new Set(runs.map(({ cdpUrl }) => cdpUrl)).size).toBe(3);

  const page = await pageOf(runs[2].cdpUrl);
  await Promise.all([runs[0].finish(), runs[1].finish()]);
  await page.goto(world.shop.url("/still-here"));
  await world.receiver.waitFor({ path: "/still-here" });
  const ended = await runs[2].finish();
  expect(ended).toMatchObject({ code: 0, stdout: `${runs[2].cdpUrl} ${runs[2].cdpUrl}\n` });
  expect(ended.stderr).not.toContain(runs[2].cdpUrl.split("/").at(-1));
  expect(recordOf(ended).ended).toMatchObject({ reason: "completed", cleanup: "complete" });
});

test("the command gets none of a shared store's secrets", async () => {
  const script = "console.log(Object.keys(process.env).filter((name) => /STORE/.test(name)).join())";
  const env = {
    LANEPROOF_STORE_PASSWORD: "a",
    LANEPROOF_STORE_SECRET: "b",
    LANEPROOF_STORE: "c",
    OWN_STORE: "d",
  };
  const args = [
    "run",
    "--state",
    world.state,
    "--ca",
    world.ca,
    "--allow",
    "shop.example",
    "--",
    process.execPath,
    "-e",
    script,
  ];
  const { stdout } = await laneproof(args, world.root, env);
  expect([stdout.includes("OWN_STORE"), stdout.includes("LANEPROOF_STORE")]).toEqual([true, false]);
});

test("the command gets PostgreSQL's own credentials only if the state folder shares no store", async () => {
  const script =
    "console.log(Object.keys(process.env).filter((name) => /^PG(PASS|TZ)/.test(name)).sort().join())";
  const env = { PGPASSWORD: "a", PGPASSFILE: "b", PGTZ: "UTC" };
  const args = ["run", "--state", world.state, "--ca", world.ca, "--allow", "shop.example"];
  const given = async () =>
    (await laneproof([...args, "--", process.execPath, "-e", script], world.root, env)).stdout;
  expect(await given()).toBe("PGPASSFILE,PGPASSWORD,PGTZ\n");
  // The host is running, and reads this file only as it starts.
  writeFileSync(join(world.state, "store.json"), "{}");
  onTestFinished(() => rmSync(join(world.state, "store.json")));
  expect(await given()).toBe("PGTZ\n");
});

test("real @playwright/mcp works through run, is refused elsewhere, and run says what would allow it", async () => {
  world.shop.page("/", "<h1>The shop</h1>");
  const flags = ["--state", world.state, "--ca", world.ca, "--allow", new URL(world.shop.origin).host];
  const mcp = [
    process.execPath,
    join(ROOT, "node_modules/@playwright/mcp/cli.js"),
    "--cdp-endpoint",
    "{cdp}",
  ];
  const args = [join(ROOT, "bin/laneproof.js"), "run", ...flags, "--", ...mcp];
  const transport = new StdioClientTransport({
    command: process.execPath,
    args,
    cwd: world.root,
    stderr: "pipe",
  });
  let stderr = "";
  transport.stderr.on("data", (chunk) => (stderr += chunk));
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  const call = async (name, args = {}) => JSON.stringify(await client.callTool({ name, arguments: args }));
  try {
    await call("browser_navigate", { url: world.shop.url("/") });
    expect(await call("browser_snapshot")).toContain("The shop");
    const saved = await call("browser_evaluate", {
      function: "() => fetch('/save', { method: 'POST' }).then(({ status }) => status)",
    });
    expect(saved).toMatch(/### laneproof.*Refused \(EFFECT_DENIED\).*request_permission/);
    for (const path of ["/a", "/b"]) await call("browser_navigate", { url: world.other.url(path) });
  } finally {
    await hangUp(client);
  }
  await expect
    .poll(() => stderr)
    .toMatch(new RegExp(`\n  --allow ${world.other.origin} .*--effects allow\n`));
  const lines = stderr
    .split("\n")
    .filter((line) => line.includes(`refused ${world.shop.origin} (EFFECT_DENIED)`));
  expect(lines).toHaveLength(1);
  await world.receiver.barrier();
  expect(world.receiver.journal({ site: "other", kind: "connection" })).toEqual([]);
  expect(world.receiver.journal({ path: "/save" })).toEqual([]);
});

test("run exits as its command does, and leaves a record however that ends", async () => {
  const signalled = await world.waiting();
  signalled.child.kill("SIGTERM");
  const endings = await Promise.all([
    runNode("process.exit(7)"),
    runNode("process.kill(process.pid, 'SIGKILL')"),
    signalled.done,
    world.cli("run", "--allow", "shop.example", "--", "./no-such-program"),
  ]);
  expect(endings.map((ended) => [ended.code, recordOf(ended).ended.reason])).toEqual([
    [7, "failed"],
    [137, "failed"],
    [143, "cancelled"],
    [125, "failed"],
  ]);
});

test.each([
  ["--allow shop.example/cart -- x", /only whole origins/],
  ["--allow shop.example --alow y -- x", /unknown option '--alow'/],
  ["--allow shop.example node agent.js", /after "--"/],
  ["-- x", /give --allow/],
  ["--allow shop.example --uploads nowhere -- x", /nowhere is not a folder/],
  ["--config a.json --config b.json -- x", /--config was given twice/],
  ["--allow shop.example -- playwright-mcp --port 8931", /only on standard input/],
  ["--config missing.json -- x", /cannot be read/],
  ["--allow shop.example --headed -- x", /started without --headed/],
])("run %s gives 125 and the fix", async (flags, message) => {
  expect(await world.cli("run", ...flags.split(" "))).toEqual({
    code: 125,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});

test("run tells of an effect whose outcome nobody knows", async () => {
  const run = await world.waiting(
    "--effects",
    "allow",
    "--account",
    "ada",
    "--claims",
    world.shop.url("/pay"),
  );
  const page = await pageOf(run.cdpUrl);
  await page.goto(world.shop.url("/"));
  const hold = world.receiver.hold({ path: "/pay" }, "before-answer");
  await Promise.all([
    page.evaluate("fetch('/pay', { method: 'POST' }).then(() => {})"),
    hold.arrived().then((held) => held.cut()),
  ]);
  expect((await run.finish()).stderr).toContain(`POST ${world.shop.url("/pay")} was sent, and nobody knows`);
});

test("a busy slot gives 125 and names its holder, whose lease the operator can renew", async () => {
  const run = await world.waiting("--slot", "work", "--owner", "first-agent");
  const second = await world.cli("run", "--allow", world.shop.origin, "--slot", "work", "--", "x");
  expect(second).toMatchObject({ code: 125, stderr: expect.stringContaining("first-agent") });
  const before = Date.now();
  const renewed = await world.cli("lanes", "renew", basename(process.execPath), "--json");
  expect(JSON.parse(renewed.stdout).expiresAt).toBeGreaterThanOrEqual(before + 60_000);
  expect(recordOf(await run.finish()).isolation).toEqual({ kind: "slot", slot: "work" });
});

test("a run's certificate and proxy reach its lane on a host that lacks them, and no record has the password", async () => {
  const stranger = await startReceiver();
  const asked = [];
  const proxy = createServer(
    (request, response) => (asked.push(request.headers["proxy-authorization"]), response.end("a")),
  );
  onTestFinished(() => (proxy.close().closeAllConnections(), stranger.close()));
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const site = await stranger.site("private");
  writeFileSync(join(world.root, "stranger.pem"), stranger.ca);
  const allow = ["--allow", site.origin, "http://shop.invalid"];
  const run = startLaneproof(
    [
      "run",
      "--state",
      world.state,
      ...allow,
      "--",
      process.execPath,
      "-p",
      "process.stdin.resume(), process.argv[1]",
      "{cdp}",
    ],
    world.root,
    { NODE_EXTRA_CA_CERTS: "stranger.pem", http_proxy: `http://a:hunter2@127.0.0.1:${proxy.address().port}` },
  );
  await expect.poll(() => run.output.stdout, { timeout: 100_000 }).toMatch(/^ws:.*\n/);
  const page = await pageOf(run.output.stdout.trim());
  await page.goto(site.url("/trusted"));
  await page.goto("http://shop.invalid/");
  run.child.stdin.end();
  const ended = await run.done;
  expect([stranger.journal({ kind: "request", path: "/trusted" }).length, asked[0]]).toEqual([
    1,
    `Basic ${btoa("a:hunter2")}`,
  ]);
  expect(JSON.stringify([ended, recordOf(ended)])).not.toContain("hunter2");
});

test.skipIf(process.platform !== "linux")(
  "a command that speaks no MCP keeps its input, and run says that it never connected",
  async () => {
    const run = `"${process.execPath}" "${join(ROOT, "bin/laneproof.js")}" run --allow shop.example --`;
    const script = `printf 'first\\nleft\\377' | { ${run} sh -c 'read line; echo $line >/dev/stdout'; od -An -tx1; } | cat
      head -c 200000 /dev/zero | ${run} sh -c '[ -p /dev/stdin ] && wc -c'`;
    const ended = await promisify(execFile)("sh", ["-c", script], {
      env: { ...process.env, LANEPROOF_STATE: world.state },
    });
    expect(ended).toEqual({
      stdout: "first\n 6c 65 66 74 ff\n200000\n",
      stderr: expect.stringContaining("No client ever connected"),
    });
    expect(recordOf(ended).checks).toMatchObject([{ name: "client-connected", result: "broken" }]);
  },
);

test("a server behind a wrapper is relayed even when its client is slow to speak", async () => {
  const server = join(
    ROOT,
    "node_modules/chrome-devtools-mcp/out/Default/gen/src/bin/chrome-devtools-mcp.js",
  );
  const wrapper = `console.error("started"); import(${JSON.stringify(pathToFileURL(server).href)})`;
  writeFileSync(join(world.root, "wrapper.mjs"), wrapper);
  const flags = ["--state", world.state, "--ca", world.ca, "--allow", world.shop.origin];
  const run = startLaneproof(["run", ...flags, "--", process.execPath, "wrapper.mjs"], world.root, {
    CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1",
    CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: "1",
  });
  await expect.poll(() => run.output.stderr, { timeout: 100_000 }).toContain("started");
  const requests = [
    [
      "initialize",
      { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } },
    ],
    ["tools/call", { name: "take_heapsnapshot", arguments: {} }],
    ["tools/call", { name: "new_page", arguments: { url: world.shop.url("/by-wrapper") } }],
  ];
  for (const [id, [method, params]] of requests.entries())
    run.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  await expect.poll(() => run.output.stdout, { timeout: 100_000 }).toContain('"id":2');
  run.child.stdin.end();
  expect(await run.done).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/take_heapsnapshot.*is withheld/),
  });
  expect(world.receiver.journal({ kind: "request", path: "/by-wrapper" })).toHaveLength(1);
});

test("a run that is stopped past its lease carries on, and one that is killed leaves its slot to the next", async () => {
  const run = await world.waiting("--slot", "restarted", "--name", "sleeper", "--ttl-ms", "2000");
  const page = await pageOf(run.cdpUrl);
  await page.evaluate("window.draft = 'half-filled'");
  run.child.kill("SIGSTOP");
  await expect.poll(() => laneNamed("sleeper")).toMatchObject({ state: "expired" });
  run.child.kill("SIGCONT");
  expect(await page.evaluate("draft")).toBe("half-filled");

  run.child.kill("SIGKILL");
  const next = await world.waiting("--slot", "restarted");
  expect((await next.finish()).code).toBe(0);
});

test("flags add to a config file, whose paths are relative to it", async () => {
  mkdirSync(join(world.root, "config/files"), { recursive: true });
  const config =
    '\ufeff{ "name": "filed", "allow": ["A.example"], // why\r\n "uploads": ["files"], "downloads": true, "exportCookies": false, }';
  writeFileSync(join(world.root, "config/lane.json"), config);
  expect(
    recordOf(await runNode("", "--config", "config/lane.json", "--name", "typed", "--goal", "Look."))
      .declaration,
  ).toMatchObject({
    name: "typed",
    goal: "Look.",
    allow: ["https://a.example", "https://shop.example"],
    uploads: [join(world.root, "config/files")],
    downloads: true,
    exportCookies: false,
  });
});

test("the URL is dead while control is away, good when it is back, and only run's own lease is renewed or released", async () => {
  const run = await world.waiting("--name", "relay", "--ttl-ms", "12000");
  const handoff = async (to) =>
    JSON.parse((await world.cli("lanes", "handoff", "relay", "--to", to, "--json")).stdout).lease;
  await handoff("ada");
  await expect(pageOf(run.cdpUrl)).rejects.toThrow(/409/);
  const back = await handoff("agent");
  await (await pageOf(run.cdpUrl)).goto(world.shop.url("/back"));
  await world.receiver.waitFor({ path: "/back" });
  await expect.poll(async () => (await laneNamed("relay")).expiresAt).toBeGreaterThan(back.expiresAt);

  const away = await handoff("ada");
  await expect.poll(() => laneNamed("relay")).toMatchObject({ state: "expired", expiresAt: away.expiresAt });
  expect(await run.finish()).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/ada has control.*handed back.*stays open/s),
  });
  expect((await world.cli("lanes")).stdout).toMatch(/relay +expired +ada/);
  expect((await world.cli("lanes", "release", "relay", "--epoch", String(back.epoch))).code).toBe(1);
  const record = JSON.parse((await world.cli("lanes", "--json", "release", "relay")).stdout);
  expect(record.holders.map(({ holder }) => holder)).toEqual(["agent", "ada", "agent", "ada"]);
});

test("a host that dies gives 125, and the next run starts one that writes the record and idles out", async () => {
  const run = await world.waiting("--name", "doomed");
  const { id } = await laneNamed("doomed");
  const { port } = new URL(run.cdpUrl);
  process.kill((await (await world.operator()).facts()).pid, "SIGKILL");
  await expect.poll(() => run.output.stderr).toContain("cannot be kept");
  // Whoever has the port next is sent nothing, by this run or by a later command.
  const heard = [];
  const heir = createServer(
    (request, response) => (heard.push(request.headers.authorization), response.end("{}")),
  );
  await once(heir.listen(Number(port), "127.0.0.1"), "listening");
  onTestFinished(() => void heir.close());
  expect((await run.finish()).code).toBe(125);

  // The second arrives as the first one's host is idling out.
  for (let round = 0; round < 2; round++) expect((await runNode("", "--idle-ms", "1000")).code).toBe(0);
  expect(heard.filter(Boolean)).toEqual([]);
  await expect.poll(() => existsSync(join(world.state, "shared-browser"))).toBe(false);
  expect(JSON.parse((await world.cli("lanes", "record", id)).stdout).ended.reason).toBe("crashed");
  expect((await world.cli("lanes", "show", id)).stdout).toMatch(/doomed +released.*acquired +agent/s);
});

test("a host that cannot start says why through run", async () => {
  const args = ["run", "--state", "unstarted", "--allow", "shop.example", "--", "x"];
  const ended = await laneproof(args, world.root, { LANEPROOF_BROWSER: "./no-browser" });
  expect(ended).toMatchObject({ code: 125, stderr: expect.stringContaining("LANEPROOF_BROWSER") });
});

test("doctor passes a sound set-up, and names each problem with its fix", async () => {
  const statuses = ({ stdout }) =>
    Object.fromEntries(JSON.parse(stdout).checks.map(({ name, status }) => [name, status]));
  await Promise.all(["one", "two"].map((name) => world.cli("keygen", "--out", name)));
  const sound = await world.cli("doctor", "--key", "one", "--json");
  expect([sound.code, statuses(sound)]).toMatchObject([
    0,
    { browser: "ok", state: "ok", lane: "ok", slot: "ok", keys: "ok" },
  ]);

  chmodSync(join(world.root, "two"), 0o644);
  const broken = await laneproof(
    ["doctor", "--state", "ca.pem/state", "--key", "two", "--json"],
    world.root,
    { LANEPROOF_BROWSER: "./no-browser" },
  );
  const unchecked = { sandbox: "not-checked", lane: "not-checked", slot: "not-checked" };
  const problems = { browser: "problem", state: "problem", custody: "problem", keys: "problem" };
  expect([broken.code, statuses(broken)]).toEqual([1, { ...problems, ...unchecked }]);
  expect(broken.stdout).toMatch(/Set it to a Chromium.*another --state.*mode to 600/s);
});
