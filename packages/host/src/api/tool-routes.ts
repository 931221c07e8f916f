import { LaneproofError, type Standing, type ToolResult } from "@laneproof/core";
import { callTool } from "../tools/call-tool.ts";
import { standingOf } from "./caller.ts";
import { liveLane } from "./lane-routes.ts";
import type { ApiCall, Route } from "./route.ts";
import { toolNamed } from "./tool-table.ts";

export const TOOL_ROUTES = [
  { method: "POST", path: "/v1/tools/:id", name: "tool.call", who: "holder", answer: call },
] as const satisfies readonly Route[];

/** The token alone selects the lane. */
async function call({ services, caller, id, body, abandoned, trace }: ApiCall): Promise<ToolResult> {
  if (caller.role !== "holder")
    throw new LaneproofError("SCOPE_DENIED", "A tool acts on the lane of its token. Send a lease's token.");
  const tool = toolNamed(id);
  const shown = standingOf(caller, caller.epoch);
  const lane = await liveLane(services, caller.laneId, shown);
  if (caller.passOf !== undefined) await lane.supervision.pause();
  const standing = (): Standing | undefined => {
    const state = lane.lease;
    if (caller.passOf === undefined || state.kind === "released") return shown;
    const holds = "holder" in state && state.holder === caller.passOf;
    return holds ? { epoch: state.epoch, by: { tokenDigest: state.tokenDigest } } : undefined;
  };
  const now = standing();
  const refusal = now && lane.refusal(now);
  if (refusal) await lane.notingRefusal("tool", () => Promise.reject(refusal));
  return trace.span(`tool.${tool.name}`, {}, (inner) =>
    callTool(tool, body, { lane, standing, abandoned, trace: inner }, services),
  );
}
