import { serveMcp } from "@laneproof/host";
import type { Command } from "commander";
import { laneCalls } from "../managed-lane/lane-calls.ts";
import { addLaneFlags, type LaneFlags } from "../managed-lane/lane-flags.ts";
import { readLaneFlags } from "../managed-lane/lane-request.ts";
import { ManagedLane, wasCutShort } from "../managed-lane/managed-lane.ts";
import { printNotice, printOutcome } from "../managed-lane/notices.ts";
import { EXIT } from "../terminal/exit-code.ts";

export function define(command: Command): void {
  addLaneFlags(command).usage("--allow <origin...> [options]").action(mcp);
}

async function mcp(flags: LaneFlags): Promise<void> {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort());
  // A client that has gone may have taken standard error with it, and the lane must still be released.
  process.stderr.on("error", () => undefined);

  const opening = readLaneFlags(flags, "mcp").then(async (request) => ({
    request,
    lane: await ManagedLane.open(request, printNotice),
  }));
  try {
    await serveMcp(
      opening.then(({ lane }) => laneCalls(lane, "agent")),
      stop.signal,
    );
  } finally {
    process.stdin.destroy();
    const { lane, request } = await opening;
    const outcome = await lane.end(stop.signal.aborted ? "cancelled" : "completed");
    printOutcome(lane, outcome, request.declaration);
    if (wasCutShort(outcome)) process.exitCode = EXIT.fails;
  }
}
