import { LaneproofError } from "@laneproof/core";
import type { Command } from "commander";
import { stateDirOf } from "../input/state-dir.ts";
import { addLaneFlags, type LaneFlags } from "../managed-lane/lane-flags.ts";
import { SIGNALS } from "../running/child.ts";
import { refuseMcpOverHttp } from "../running/known-clients.ts";
import { startKnownServer } from "../running/server-process.ts";

export function define(command: Command): void {
  addLaneFlags(command)
    .usage("--allow <origin...> [options] -- <command...>")
    .argument(
      "[command...]",
      "{cdp} in its arguments becomes the lane's CDP URL, which is also in LANEPROOF_CDP_URL",
    )
    .passThroughOptions()
    .action(run);
}

async function run([program, ...args]: string[], flags: LaneFlags): Promise<void> {
  if (program === undefined || program.trim() === "") {
    throw new LaneproofError(
      "INVALID",
      'Give the command after "--", as in: laneproof run --allow shop.example -- node agent.js {cdp}',
    );
  }
  await refuseMcpOverHttp({ program, args });
  const signalled = new Promise<NodeJS.Signals>((resolve) =>
    SIGNALS.forEach((signal) => process.on(signal, resolve)),
  );
  const server = await startKnownServer({ program, args }, stateDirOf(flags));
  try {
    // Loaded only now, so that the server starts meanwhile.
    const { runInLane } = await import("../running/run-in-lane.ts");
    await runInLane({ program, args }, flags, signalled, server);
  } catch (error) {
    await server?.stop();
    throw error;
  }
}
