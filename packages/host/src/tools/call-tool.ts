import { setTimeout as pause } from "node:timers/promises";
import { LaneproofError, RELAYED_TOOLS, type Standing, type ToolResult } from "@laneproof/core";
import type { Trace } from "../runtime/tracing.ts";
import { POLL_MS, waitForControl } from "./lane-tools.ts";
import type { Tool } from "./tool.ts";
import { ToolCall } from "./tool-call.ts";
import { ToolSession } from "./tool-session.ts";
import type { Listener } from "./with-news.ts";

interface ToolContext extends Listener {
  readonly trace: Trace;
}

export async function callTool<Services>(
  tool: Tool<Services>,
  body: unknown,
  context: ToolContext,
  services: Services,
): Promise<ToolResult> {
  const { lane, abandoned, trace } = context;
  const { timeoutMs, work } = tool.prepare(body);
  const deadline = performance.now() + timeoutMs;
  const once = (standing: Standing): Promise<ToolResult> => {
    const session = ToolSession.of(lane, standing);
    if (!context.relayed || !RELAYED_TOOLS.includes(tool.name)) session.door.attend();
    const call = new ToolCall(
      session,
      Math.ceil(Math.max(1, deadline - performance.now())),
      abandoned,
      trace,
    );
    return call.run(() => work(call, services), !tool.handlesTimeout);
  };
  if (tool.name === waitForControl.name) return acrossEpochs(once, context, deadline);
  const standing = context.standing();
  if (standing) return once(standing);
  throw new LaneproofError(
    "STALE_EPOCH",
    'Somebody else has control of this lane. Call "wait_for_control" until it is handed back.',
  );
}

/** For the one tool that outlasts its epoch. While somebody else has the lane, it reports only that. */
async function acrossEpochs(
  once: (standing: Standing) => Promise<ToolResult>,
  context: ToolContext,
  deadline: number,
): Promise<ToolResult> {
  for (;;) {
    const standing = context.standing();
    try {
      if (standing) return await once(standing);
    } catch (error) {
      if (context.standing()?.epoch === standing?.epoch) throw error;
    }
    if (context.abandoned.aborted || performance.now() >= deadline)
      return { outcome: "done", control: "away", effects: [] };
    await pause(POLL_MS);
  }
}
