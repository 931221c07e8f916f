import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { prepareLaunch, refuseMcpOverHttp } from "./known-clients.ts";

const cdpUrl = "ws://127.0.0.1:1/cdp/secret";
const launchOf = ([program, ...args]) => prepareLaunch({ program, args }, { id: "lane-1", cdpUrl }, false);

test.each([
  ["npx @playwright/mcp@latest --cdp-endpoint {cdp} --isolated", "@playwright/mcp@latest --isolated"],
  ["node node_modules/@playwright/mcp/cli.js --cdp-endpoint={cdp}", "node_modules/@playwright/mcp/cli.js"],
  ["agent-browser --cdp {cdp} mcp", "mcp"],
  ["docker run playwright-mcp --cdp-endpoint {cdp}", `run playwright-mcp --cdp-endpoint ${cdpUrl}`],
  ["node agent.js --cdp {cdp}", `agent.js --cdp ${cdpUrl}`],
])("%s is given %s", async (line, args) => {
  const launch = await launchOf(line.split(" "));
  expect(launch.args.join(" ")).toBe(args);
  expect(launch.env).toMatchObject({ PLAYWRIGHT_MCP_CDP_ENDPOINT: cdpUrl, AGENT_BROWSER_CDP: cdpUrl });
});

test("chrome-devtools-mcp gets its lane in a file that goes when it ends", async () => {
  const { args, env, tidy } = await launchOf(["chrome-devtools-mcp", "--wsEndpoint", "{cdp}"]);
  const file = join(env.PLUGIN_DATA!, "cd4a.config.json");
  expect([args, JSON.parse(readFileSync(file, "utf8"))]).toMatchObject([
    [],
    { wsEndpoint: cdpUrl, sourceMaps: false },
  ]);
  await tidy();
  expect(existsSync(file)).toBe(false);
});

test.skipIf(process.platform === "win32")(
  "a shell's parameters arrive whole, with no URL in its arguments",
  async () => {
    const { args, env } = await launchOf([
      "sh",
      "-c",
      'printf "%s|" "$0" "$@"',
      "name",
      "it's $HOME",
      "",
      "a={cdp}",
    ]);
    expect(args.join()).not.toContain("secret");
    expect(execFileSync("sh", args, { env, encoding: "utf8" })).toBe(`name|it's $HOME||a=${cdpUrl}|`);
  },
);

test("@playwright/mcp is refused a port, by its flag, its configuration or a shell's script", async () => {
  const folder = mkdtempSync(join(tmpdir(), "laneproof-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const config = (name, text) => (writeFileSync(join(folder, name), text), join(folder, name));
  const refused = ([program, ...args]) =>
    refuseMcpOverHttp({ program, args }).then(
      () => false,
      () => true,
    );
  for (const line of [
    ["npx", "@playwright/mcp", "--port=8931"],
    ["sh", "-c", "cd x && playwright-mcp --port 8931"],
    ["playwright-mcp", "--config", config("a.json", '{ "server": { "port": 8931 } }')],
    ["playwright-mcp", `--config=${config("b.ini", "server.port = 8931")}`],
  ])
    expect(await refused(line), line.join(" ")).toBe(true);
  for (const line of [
    ["playwright-mcp", "--config", config("c.json", '{ "browser": { "viewport": 1 } }')],
    ["node", "server.js", "--port", "8931"],
  ])
    expect(await refused(line), line.join(" ")).toBe(false);
});
