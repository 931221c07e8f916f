import { LaneproofError } from "@laneproof/core";
import { HostClient, serveMcp } from "@laneproof/host";
import type { Command } from "commander";
import { addLaneFlags, type LaneFlags, readLaneFlags } from "../managed-lane/lane-flags.ts";
import { hostOrBrowserDied, ManagedLane } from "../managed-lane/managed-lane.ts";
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
      opening.then(({ lane }) => senderOf(lane)),
      stop.signal,
    );
  } finally {
    process.stdin.destroy();
    const { lane, request } = await opening;
    const outcome = await lane.end(stop.signal.aborted ? "cancelled" : "completed");
    printOutcome(lane, outcome, request.declaration);
    if (hostOrBrowserDied(outcome)) process.exitCode = EXIT.fails;
  }
}

function senderOf(lane: ManagedLane): Awaited<Parameters<typeof serveMcp>[0]> {
  const tools = toolsClient(lane);
  return (name, args, signal) => lane.whileHostLives(() => tools.tool(name, args, signal)).catch(explainEnd);
}

/** The pass in the lane's CDP URL is good for the tools too, in every epoch in which the owner holds the lane. */
function toolsClient({ cdpUrl }: ManagedLane): HostClient {
  const { origin, pathname } = new URL(cdpUrl);
  return new HostClient({ url: origin.replace(/^ws/, "http"), token: pathname.split("/").at(-1) ?? "" });
}

/** A pass ends with its lane. */
function explainEnd(error: unknown): never {
  if (!(error instanceof LaneproofError) || error.code !== "UNAUTHENTICATED") throw error;
  throw new LaneproofError(
    "LEASE_EXPIRED",
    "The lane has ended. Ask your user to start this MCP server again.",
  );
}
