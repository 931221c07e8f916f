import { LaneproofError, type ToolResult } from "@laneproof/core";
import { callHost } from "@laneproof/host";
import type { ManagedLane } from "./managed-lane.ts";

export type LaneCall = (
  tool: string,
  args: object,
  signal?: AbortSignal,
  timeoutMs?: number,
) => Promise<ToolResult>;

/** Calls the lane's tools with the pass in its CDP URL. A relay's calls do not count as a client of the lane. */
export function laneCalls(lane: ManagedLane, caller: "agent" | "relay"): LaneCall {
  const { origin, pathname } = new URL(lane.cdpUrl);
  const host = { url: origin.replace(/^ws/, "http"), token: pathname.split("/").at(-1) ?? "" };
  const query = caller === "relay" ? "?relayed=true" : "";
  return (tool, args, signal, timeoutMs) =>
    lane
      .whileHostLives(() =>
        callHost<ToolResult>(host, `/v1/tools/${encodeURIComponent(tool)}${query}`, args, timeoutMs, signal),
      )
      .catch(async (error: unknown) => {
        // A pass ends with its lane.
        const ended = error instanceof LaneproofError && error.code === "UNAUTHENTICATED";
        if (ended) await lane.status().catch(() => undefined);
        lane.stopped.throwIfAborted();
        if (!ended) throw error;
        const message = "The lane has ended. Ask your user to start this MCP server again.";
        throw new LaneproofError("LEASE_EXPIRED", message);
      });
}
