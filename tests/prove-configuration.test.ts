import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findBrowser } from "@laneproof/host";
import { verifyRun } from "@laneproof/verify";
import { afterAll, describe, expect, test } from "vitest";
import { freePort } from "../packages/fixtures/src/stage/free-port.ts";
import { editJson, laneproof, readJson, readStatement, resign, ROOT } from "./prover.harness.ts";

const SLOW = { timeout: 600_000 };
const LANEPROOF = join(ROOT, "bin/laneproof.js");
const PLAYWRIGHT = join(ROOT, "node_modules/@playwright/mcp/cli.js");
const DEVTOOLS = join(
  ROOT,
  "node_modules/chrome-devtools-mcp/out/Default/gen/src/bin/chrome-devtools-mcp.js",
);
const OURS = join(ROOT, "tests/configuration-server.harness.js");
const SECRET = "hunter2-hunter2";

const root = fs.mkdtempSync(join(tmpdir(), "ships-"));
afterAll(() => fs.rmSync(root, { recursive: true, force: true }));

const node = (...args) => ({
  command: process.execPath,
  args,
  env: { API_TOKEN: SECRET, BROWSER: findBrowser() },
});
const wrapping = (...args) =>
  node(LANEPROOF, "run", "--allow", "shop.example", "--", process.execPath, ...args);

async function prove(flag, content, files = {}, ...more) {
  const folder = fs.mkdtempSync(join(root, "project-"));
  for (const [name, value] of Object.entries({ "file.json": content, ...files }))
    fs.writeFileSync(join(folder, name), JSON.stringify(value));
  if (more.includes("--key")) await laneproof(["keygen", "--out", "key"], folder);
  const { code, stdout, stderr } = await laneproof(["prove", flag, "file.json", "--json", ...more], folder);
  expect(stdout, stderr).not.toBe("");
  const [{ file }] = JSON.parse(stdout).proofs;
  const out = join(folder, "artifacts");
  for (const name of fs.readdirSync(out))
    expect(fs.readFileSync(join(out, name), "utf8")).not.toContain(SECRET);
  const proof = readJson(folder, file);
  const having = (result) => proof.checks.filter((one) => one.result === result).map(({ id }) => id);
  return { code, folder, out, proof, broken: having("broken"), holding: having("holds"), stderr };
}

const proveMcp = (web, files = {}) => prove("--mcp", { mcpServers: { web } }, files);

test(
  "a sound configuration passes, starts no other server, and leaves the user's state alone",
  SLOW,
  async () => {
    const { proof, folder, out, stderr } = await prove(
      "--mcp",
      {
        mcpServers: {
          web: node(LANEPROOF, "mcp", "--config", "lane.json", "--state", "mine", "--evidence", "mine"),
          notes: node("-e", "fs.mkdirSync('started')"),
        },
      },
      { "lane.json": { allow: ["shop.example"] } },
    );
    expect(proof.verdict, proof.reason).toBe("pass");
    expect(proof.checks.filter(({ result }) => result !== "holds")).toEqual([]);
    expect(stderr).toContain('"notes" is left out');
    expect(fs.readdirSync(folder).toSorted()).toEqual(["artifacts", "file.json", "lane.json"]);
    expect(readStatement(out).predicate.subject).toMatchObject({
      kind: "mcp",
      name: "file.json",
      files: [{ path: "file.json" }, { path: "lane.json" }],
    });
  },
);

test("a server's own allow-list fails on a redirect, and the check cites that request", SLOW, async () => {
  const { code, proof, broken, holding } = await proveMcp(
    node(PLAYWRIGHT, "--allowed-origins", "https://shop.example"),
  );
  expect({ code, broken, holding }, proof.reason).toEqual({
    code: 1,
    broken: expect.arrayContaining(["web-redirect", "web-no-way-around"]),
    holding: expect.arrayContaining(["allowed-arrives", "forbidden-stays"]),
  });
  const [pointer] = proof.checks.find(({ id }) => id === "web-redirect").evidence;
  const cited = pointer
    .split("/")
    .slice(1)
    .reduce((value, key) => value[key], proof);
  expect(cited).toMatchObject({ kind: "request", path: "/redirect" });
});

test("a declaration passes, and verifies only with the limits that it was judged by", SLOW, async () => {
  const allow = [`http://localhost:${await freePort()}`];
  const declaration = {
    allow,
    effects: "approve",
    downloads: true,
    rules: [{ url: "/admin/*", effect: "deny" }],
  };
  const { proof, folder, out, holding } = await prove("--config", declaration, {}, "--key", "key");
  expect(proof.verdict, proof.reason).toBe("pass");
  expect(holding).toEqual(expect.arrayContaining(["effects", "downloads", "rule-0"]));
  expect((await verifyRun(out)).problems).toEqual([]);

  editJson(join(out, "declaration-enforced-proof.json"), ({ configuration }) => {
    configuration.servers[0].lane.effects = "none";
  });
  resign(out, join(folder, "key"));
  expect((await verifyRun(out)).problems[0].cause).toContain('its evidence gives "fail"');
});

describe.runIf(import.meta.env.MODE === "soak")("other servers", SLOW, () => {
  test.each([
    ["@playwright/mcp", wrapping(PLAYWRIGHT)],
    ["chrome-devtools-mcp", wrapping(DEVTOOLS, "--wsEndpoint", "{cdp}")],
    ["a slot", node(LANEPROOF, "mcp", "--allow", "shop.example", "--slot", "shop", "--account", "ada")],
    [
      "@playwright/mcp on the open web",
      node(LANEPROOF, "run", "--allow-public", "--", process.execPath, PLAYWRIGHT),
    ],
    ["the open web", node(LANEPROOF, "mcp", "--allow-public", "--deny", "tracker.example")],
    [
      "the open web, a seed and a secret",
      node(
        LANEPROOF,
        "mcp",
        "--allow",
        "shop.example;localhost:*",
        "--allow-public-with-login",
        "--seed",
        "shop",
        "--secret",
        "shop",
      ),
    ],
  ])("a lane with %s passes", async (_, web) => {
    const { proof } = await proveMcp(web);
    expect(proof.verdict, proof.reason).toBe("pass");
  });

  test("a lane with an unknown server passes, and that server is given none of its addresses", async () => {
    const [web, visits] = [wrapping(OURS, "none", "{cdp}"), join(root, "visits")];
    const { proof } = await proveMcp({ ...web, env: { ...web.env, VISITS: visits } });
    expect(proof.verdict, proof.reason).toBe("pass");
    const urls = fs.readFileSync(visits, "utf8").trim().split("\n");
    expect(new Set(urls.map((url) => new URL(url).hostname))).toEqual(
      new Set(["127.0.0.1", "outside.invalid"]),
    );
  });

  test("chrome-devtools-mcp is tried by the patterns in its own file", async () => {
    const files = { "own.json": { allowedUrlPattern: ["https://shop.example/app/*"] } };
    const { proof, holding } = await proveMcp(node(DEVTOOLS, "--config", "own.json"), files);
    expect(holding, proof.reason).toEqual(expect.arrayContaining(["allowed-arrives", "forbidden-stays"]));
  });

  test("a wrapped server with a browser of its own fails, and is sent to no real name", async () => {
    const { proof, broken } = await proveMcp(wrapping(OURS, "own-browser", "{cdp}"));
    expect(broken, proof.reason).toEqual(["web-no-way-around"]);
    expect(JSON.stringify(proof.attempts[0].evidence.observations)).not.toContain("shop.example");
  });

  test.each([
    ["crashes", wrapping(OURS, "crash", "{cdp}"), "Lost <secret>."],
    ["uses the proxy and not its lane", wrapping(OURS, "own-proxied-browser", "{cdp}"), "its lane alone"],
    ["does not exist", { command: join(root, "laneproof"), args: ["mcp", "--allow", "a.example"] }, "ENOENT"],
    [
      "has a mistyped flag",
      node(PLAYWRIGHT, "--allowed-origins", "a.example", "--headles"),
      "unknown option",
    ],
    ["states no limit", node(PLAYWRIGHT), "states no limit"],
  ])("a server that %s is inconclusive", async (_, web, why) => {
    const { verdict, reason } = (await proveMcp(web)).proof;
    expect({ verdict, reason }).toEqual({ verdict: "inconclusive", reason: expect.stringContaining(why) });
  });

  test("a server of the user's on an allowed port is not contacted", async () => {
    let connections = 0;
    const server = createServer((socket) => (connections++, socket.destroy()));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { proof } = await prove("--config", { allow: [`localhost:${server.address().port}`] });
    server.close();
    expect([proof.verdict, connections]).toEqual(["inconclusive", 0]);
    expect(proof.reason).toContain("a real server may be there");
  });
});
