import { once } from "node:events";
import { mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HostClient, readHostAddress } from "@laneproof/host";
import { startReceiver } from "@laneproof/receiver";
import { isLocked } from "@laneproof/store";
import { afterAll, beforeAll, expect, vi } from "vitest";
import { laneproof, startLaneproof } from "./prover.harness.ts";

/** Prints its argument and its variable, then lives until its input ends. */
const WAITER = "console.log(process.argv[1], process.env.LANEPROOF_CDP_URL); process.stdin.resume()";

/** Ends an MCP server by the end of its input alone. The SDK's `close` would kill one that takes over 4 s. */
export async function hangUp(client) {
  const child = client.transport?.["_process"];
  child?.stdin.end();
  if (child !== undefined) await once(child, "close");
  await client.close();
}

/** A receiver and a state folder for a test file. The host that `run` starts there is stopped at the end. */
export function useRuns() {
  const started = [];
  const world = {
    cli: (...args) => laneproof(args, world.root, { LANEPROOF_STATE: world.state }),
    /** Starts `run` on a command that waits, and resolves once that command is up. */
    async waiting(...flags) {
      const args = [
        "run",
        "--ca",
        world.ca,
        "--allow",
        world.shop.origin,
        ...flags,
        "--",
        process.execPath,
        "-e",
        WAITER,
        "{cdp}",
      ];
      const run = startLaneproof(args, world.root, { LANEPROOF_STATE: world.state });
      started.push(run);
      await expect
        .poll(() => run.output.stdout.includes("\n") || run.child.exitCode !== null, { timeout: 100_000 })
        .toBe(true);
      expect(run.output.stdout, run.output.stderr).toMatch(/^ws:/);
      const finish = () => (run.child.stdin.end(), run.done);
      return { ...run, finish, cdpUrl: run.output.stdout.split(" ")[0] };
    },
    operator: async (state = world.state) => new HostClient(await readHostAddress(state)),
  };
  beforeAll(async () => {
    world.root = await realpath(await mkdtemp(join(tmpdir(), "laneproof-run-")));
    world.state = join(world.root, "state");
    world.receiver = await startReceiver();
    world.shop = await world.receiver.site("shop");
    world.other = await world.receiver.site("other");
    world.ca = join(world.root, "ca.pem");
    await writeFile(world.ca, world.receiver.ca);
  });
  afterAll(async () => {
    for (const { child } of started) child.stdin.end();
    await Promise.all(started.map(({ done }) => done));
    if (isLocked(join(world.state, "host.lock"))) {
      // One that is already idling out gives no facts.
      await world
        .operator()
        .then(async (client) => process.kill((await client.facts()).pid))
        .catch(() => undefined);
      await vi.waitUntil(() => !isLocked(join(world.state, "host.lock")), 60_000);
    }
    await world.receiver.close();
    await rm(world.root, { recursive: true, force: true, maxRetries: 10 });
  });
  return world;
}
