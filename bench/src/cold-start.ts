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
const PLAYWRIGHT_MCP = ["npx", "@playwright/mcp"];

/** From starting an MCP server to its first page, in a home folder that has no state and no profile. */
export const coldStart: Measure = {
  name: "start",
  async run(rig) {
    const site = await rig.receiver.site("start", { scheme: "http" });
    const side = (path: string, command: readonly string[], tool: string) => async (round: number) => {
      const home = await emptyProject(rig);
      await rig.settle();
      const start = performance.now();
      const server = await startMcpServer(command, home, environment(home));
      await server.call(tool, { url: site.url(path) });
      const ms = performance.now() - start;
      rig.confirmArrived({ site: "start", path }, round + 1);
      await stop(server, home);
      return ms;
    };
    const lane = ["--allow", site.origin, "--idle-ms", "100"];
    const browser = [
      "--headless",
      "--executable-path",
      findBrowser(),
      sandboxWanted() ? "--sandbox" : "--no-sandbox",
    ];
    const laneproof = [process.execPath, LANEPROOF];
    const { relayed, own, peer } = await interleave(rig.rounds(1, 15), {
      relayed: side("/run", [...laneproof, "run", ...lane, "--", ...PLAYWRIGHT_MCP], "browser_navigate"),
      own: side("/mcp", [...laneproof, "mcp", ...lane], "navigate"),
      peer: side("/peer", [...PLAYWRIGHT_MCP, ...browser], "browser_navigate"),
    });
    const row = {
      beside: "`npx @playwright/mcp`, with its own browser",
      unit: "ms",
      peer,
      target: atMost(1.2),
    } as const;
    return [
      { what: "Cold start to the first page, by the README's MCP line", ours: relayed, ...row },
      { what: "The same by `laneproof mcp`", ours: own, ...row },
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
