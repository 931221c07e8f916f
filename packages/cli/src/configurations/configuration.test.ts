import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { kindOfConfiguration, readDeclaration, readMcpConfiguration } from "./configuration.ts";

const root = fs.mkdtempSync(join(tmpdir(), "configurations-"));
afterAll(() => fs.rmSync(root, { recursive: true, force: true }));
afterEach(() => vi.unstubAllEnvs());

/** Writes the files into a new folder, and gives the first one's path. */
function project(files) {
  const folder = fs.mkdtempSync(join(root, "project-"));
  const paths = Object.entries(files).map(([name, content]) => {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
    fs.writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
    return join(folder, name);
  });
  return paths[0];
}

const entryOf = (line, more = {}) => ({
  command: line.split(" ")[0],
  args: line.split(" ").slice(1),
  ...more,
});

async function read(line, more = {}, files = {}) {
  const env = { CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY: "1", ...more.env };
  const file = project({ ".mcp.json": { mcpServers: { web: entryOf(line, { ...more, env }) } }, ...files });
  const all = await readMcpConfiguration(file);
  return { ...all, stated: all.proved.servers[0], launch: JSON.parse(all.launches)[0] };
}

describe("a browser server is known", () => {
  test.each([
    ["laneproof mcp --allow shop.example", "laneproof"],
    ["npx -y laneproof@0.2.0 mcp --allow=shop.example", "laneproof"],
    ["node /opt/laneproof/bin/laneproof.js run --allow shop.example -- npx @playwright/mcp", "playwright"],
    ["laneproof run --allow shop.example -- node server.js {cdp}", "other"],
    ["cmd /c npx --yes @playwright/mcp@latest --allowed-origins shop.example", "playwright"],
    ["npx -p @playwright/mcp playwright-mcp --allowed-origins shop.example", "playwright"],
    ["pnpm dlx chrome-devtools-mcp@latest --allowed-url-pattern https://shop.example/*", "devtools"],
  ])("in %s", async (line, tools) => {
    const { stated, warnings } = await read(line);
    expect({ tools: stated.tools, warnings }).toEqual({ tools, warnings: [] });
  });

  test("in VS Code's file, with comments and variables, beside servers that are left out", async () => {
    vi.stubEnv("SHOP", "shop.example");
    const file = project({
      ".vscode/mcp.json": `\uFEFF{ // ours\r\n "inputs": [{ "id": "mode", "default": "approve" }], "servers": {
        "web": { "command": "laneproof", "args": ["mcp", "--allow", "\${env:SHOP}", "\${OTHER:-b.example}", "--effects", "\${input:mode}", "--config", "\${workspaceFolder}/lanes/a.json"] },
        "files": { "command": "npx", "args": ["-y", "server-filesystem", "/work/playwright"] },
        "file-browser": { "command": "node", "args": ["/work/playwright-tests/notes.js"] },
        "old": { "command": "laneproof", "args": ["mcp"], "disabled": true },
        "issues": { "type": "http", "url": "https://issues.example/mcp" }, } }`,
      "lanes/a.json": { presets: ["shop.json"] },
      "lanes/shop.json": {
        format: "laneproof/preset/v1",
        name: "shop",
        rules: [{ url: "/a", effect: "deny" }],
      },
    });
    const { proved, subject } = await readMcpConfiguration(file);
    expect(proved.servers).toMatchObject([
      { lane: { allow: ["https://shop.example", "https://b.example"], effects: "approve" } },
    ]);
    expect(proved.leftOut.map(({ name }) => name)).toEqual(["files", "file-browser", "old", "issues"]);
    expect(subject.files.map(({ path }) => path)).toEqual(["../a.json", "../mcp.json", "../shop.json"]);
  });
});

test("a server's flags win over its variables, and those over its own file", async () => {
  const network = { allowedOrigins: ["file.example"], blockedOrigins: ["https://file.example/x"] };
  const env = { PLAYWRIGHT_MCP_ALLOWED_ORIGINS: "env.example" };
  const files = { "pw.json": { network } };
  const line = "npx @playwright/mcp --config pw.json";
  expect((await read(line, { env }, files)).stated.urls).toEqual({
    allowed: ["*://env.example/*"],
    blocked: ["https://file.example/*"],
  });
  const flagged = await read(
    `${line} --allowed-origins https://a.example;http://localhost:*`,
    { env },
    files,
  );
  expect(flagged.stated.urls.allowed).toEqual(["https://a.example/*", "http://localhost:*/*"]);
});

test.each([
  ["npx @playwright/mcp --cdp-endpoint http://localhost:9222", "does not control"],
  ["npx @playwright/mcp --extension", "does not control"],
  ["npx @playwright/mcp --browser firefox", "another browser"],
  ["npx @playwright/mcp --proxy-server=http://proxy.example", "a proxy"],
  ["npx @playwright/mcp --allowed-origins a.example,b.example", '";" between two'],
  ["npx chrome-devtools-mcp -u http://127.0.0.1:9222", "does not control"],
  ["npx chrome-devtools-mcp --chromeArg=--no-proxy-server", "a proxy"],
  ["npm exec @playwright/mcp --allowed-origins a.example", "Check its spelling"],
  ["docker run -i mcr.microsoft.com/playwright/mcp", "Check its spelling"],
  ["lanproof mcp --allow shop.example", "Check its spelling"],
  ["laneproof mcp --alow shop.example", "unknown option '--alow'"],
  ["laneproof mcp --allow ${NOT_SET_ANYWHERE}", "Set NOT_SET_ANYWHERE"],
  ["laneproof mcp --allow shop.example --credential actor.json", "paired actor"],
  ["laneproof run --allow shop.example -- npx chrome-devtools-mcp --autoConnect", "{cdp}"],
  ["laneproof run --allow shop.example -- node server.js --browser=http://localhost:9222", "{cdp} alone"],
  ["laneproof run --allow shop.test -- node server.js {cdp} --home=https://shop.test", "{cdp} alone"],
])("%s is not started", async (line, why) => {
  const { stated, launch } = await read(line);
  expect({ launch, why: stated.notStarted }).toEqual({ launch: null, why: expect.stringContaining(why) });
});

test("nothing that names the user's own state is passed on", async () => {
  const line =
    "laneproof run --state mine --allow a.example --evidence=mine -- npx @playwright/mcp --user-data-dir mine";
  const { launch } = await read(line, {
    env: { LANEPROOF_STATE: "mine", PLAYWRIGHT_MCP_OUTPUT_DIR: "mine" },
  });
  expect(JSON.stringify([launch.lane, launch.server, launch.env])).not.toContain("mine");
  expect(launch.removed.toSorted()).toEqual([
    "--evidence",
    "--state",
    "--user-data-dir",
    "LANEPROOF_STATE",
    "PLAYWRIGHT_MCP_OUTPUT_DIR",
  ]);
});

test("what a proof keeps of a file has none of its secrets", async () => {
  const rules = [
    { url: "/a", headers: { authorization: "Basic hunter2" }, effect: "read" },
    { url: "/b\\?token=hunter2", effect: "deny" },
    { url: "/c", note: "hunter2", query: { author: "ada" }, effect: "deny" },
  ];
  const lines = [
    "laneproof run --config a.json --goal hunter2 -- npx @playwright/mcp --cdp-header key:hunter2 --user-agent hunter2",
    "laneproof run --allow a.example -- node server.js {cdp} hunter2 --key=hunter2",
    "npx @playwright/mcp hunter2 --allowed-origins a.example",
    "laneproof mcp --allow a.example --token=hunter2",
    "laneproof mcp --allow https://ada:hunter2@a.example",
  ];
  for (const line of lines) {
    const env = { PLAYWRIGHT_MCP_CDP_HEADERS: "key: hunter2" };
    const { proved, warnings } = await read(line, { env }, { "a.json": { allow: ["a.example"], rules } });
    expect(JSON.stringify([proved, warnings])).not.toContain("hunter2");
  }
  const { stated } = await read(lines[0], {}, { "a.json": { allow: ["a.example"], rules } });
  expect(stated.lane.rules.map(({ url }) => url)).toEqual(["/withheld", "/withheld", "/c"]);
});

test("a file of the wrong kind is refused, and told from the right ones", async () => {
  const declaration = project({ "lane.json": { allow: ["shop.example"] } });
  const mcp = project({ "mcp.json": { mcpServers: { web: { command: "npx @playwright/mcp" } } } });
  const none = project({ "mcp.json": { mcpServers: { files: entryOf("npx server-filesystem") } } });
  const kinds = await Promise.all([declaration, mcp, none, join(root, "missing")].map(kindOfConfiguration));
  expect(kinds).toEqual(["declaration", "mcp", undefined, undefined]);
  await expect(readMcpConfiguration(declaration)).rejects.toThrow("give it to --config");
  await expect(readDeclaration(mcp)).rejects.toThrow("Give it to --mcp");
  await expect(readMcpConfiguration(none)).rejects.toThrow('no browser server to prove. "files" is left out');
});
