import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isLocked } from "@laneproof/store";
import { expect, test, vi } from "vitest";
import { startLaneproof } from "./prover.harness.ts";
import { useRuns } from "./run.harness.ts";

const world = useRuns();

/** Runs `script` under a name by which `run` knows an MCP server, and so starts it while the lane opens. */
function runServer(script, ...flags) {
  const server = join(world.root, "playwright-mcp");
  writeFileSync(server, script);
  const args = ["run", "--allow", "shop.example", ...flags, "--", process.execPath, server];
  return startLaneproof(args, world.root, { LANEPROOF_STATE: world.state });
}

test("what a server prints before its lane is open still reaches the client, and so does its exit code", async () => {
  const { done } = runServer('console.log("Version 1"); process.exitCode = 7');
  expect(await done).toMatchObject({ code: 7, stdout: "Version 1\n" });
});

test("a server whose lane cannot open hears nothing from its client, and is ended", async () => {
  const heard = join(world.root, "heard");
  const script = `process.stdin.pipe(require("node:fs").createWriteStream("heard")); setInterval(() => {}, 1000)`;
  const { child, done } = runServer(script, "--secret", "missing");
  child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n');
  // The server shares run's standard error, which closes only when both have ended.
  expect(await done).toMatchObject({ code: 125, stderr: expect.stringContaining('"missing"') });
  expect(existsSync(heard) ? readFileSync(heard, "utf8") : "").toBe("");
});

test("a lane's refusal is told, also if each host idles out before it is asked again", async () => {
  const flags = ["--state", join(world.root, "brief"), "--idle-ms", "100", "--seed", "missing"];
  const { done } = runServer("", ...flags);
  expect(await done).toMatchObject({ code: 125, stderr: expect.stringContaining('no slot "missing"') });
  await vi.waitUntil(() => !isLocked(join(world.root, "brief", "host.lock")), 60_000);
});
