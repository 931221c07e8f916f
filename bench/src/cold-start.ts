import { symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { findBrowser, readHostAddress, sandboxWanted } from "@laneproof/host";
import { type McpClient, startMcpServer } from "./mcp-client.ts";
import { atMost, interleave, type Measure } from "./measure.ts";
import type { Rig } from "./rig.ts";
import { LANEPROOF } from "./served-host.ts";

const NODE_MODULES = fileURLToPath(new URL("../../node_modules", import.meta.url));
const BY_NPX = ["npx", "@playwright/mcp"];
const BY_PATH = [process.execPath, join(NODE_MODULES, "@playwright/mcp/cli.js")];

/** From starting an MCP server to its first page, in a home folder that has no state and no profile. */
export const coldStart: Measure = {
  name: "start",
  async run(rig) {
    const site = await rig.receiver.site("start");
    const ca = join(await rig.folder(), "ca.pem");
    await writeFile(ca, rig.receiver.ca);
    const stockTools = (server: McpClient, url: string): Promise<void> =>
      server.call("browser_navigate", { url });
    // The peer's navigation takes a snapshot too.
    const ownTools: typeof stockTools = (server, url) =>
      server.call("navigate", { url }).then(() => server.call("snapshot", {}));
    const side =
      (path: string, command: readonly string[], load = stockTools) =>
      async (round: number) => {
        const home = await emptyProject(rig);
        await rig.settle();
        const start = performance.now();
        const server = await startMcpServer(command, home, environment(home));
        await load(server, site.url(path));
        const ms = performance.now() - start;
        rig.confirmArrived({ site: "start", path }, round + 1);
        await stop(server, home);
        return ms;
      };
    const inLane = (command: string): string[] => [
      process.execPath,
      LANEPROOF,
      command,
      "--allow",
      site.origin,
      "--ca",
      ca,
      "--idle-ms",
      "100",
    ];
    const sandbox = sandboxWanted() ? "--sandbox" : "--no-sandbox";
    const browser = [
      "--headless",
      "--isolated",
      "--ignore-https-errors",
      sandbox,
      "--executable-path",
      findBrowser(),
    ];
    const { run, peer, runByPath, peerByPath, mcp } = await interleave(rig.rounds(1, 10), {
      run: side("/run", [...inLane("run"), "--", ...BY_NPX]),
      peer: side("/peer", [...BY_NPX, ...browser]),
      runByPath: side("/run-by-path", [...inLane("run"), "--", ...BY_PATH]),
      peerByPath: side("/peer-by-path", [...BY_PATH, ...browser]),
      mcp: side("/mcp", inLane("mcp"), ownTools),
    });
    const stock = { beside: "`npx @playwright/mcp`", unit: "ms", peer, target: atMost(1.2) } as const;
    return [
      { what: "Cold start to the first page, by the README's line", ours: run, ...stock },
      {
        what: "The same with no `npx`",
        beside: "the same with no `npx`",
        unit: "ms",
        ours: runByPath,
        peer: peerByPath,
      },
      { what: "The same by `laneproof mcp`", ours: mcp, ...stock },
    ];
  },
};

/** A folder in which `npx` finds the server installed. */
async function emptyProject(rig: Rig): Promise<string> {
  const folder = await rig.folder();
  await writeFile(join(folder, "package.json"), "{}");
  await symlink(NODE_MODULES, join(folder, "node_modules"), "junction");
  return folder;
}

function environment(home: string): Record<string, string> {
  return {
    LANEPROOF_STATE: join(home, "state"),
    LANEPROOF_BROWSER: findBrowser(),
    ...(!sandboxWanted() && { LANEPROOF_NO_SANDBOX: "1" }),
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
  };
}

/** A host outlives the server that started it, and must not work during the next sample. */
async function stop(server: McpClient, home: string): Promise<void> {
  await server.close();
  while (await readHostAddress(join(home, "state"))) await pause(50);
}
