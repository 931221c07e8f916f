import { setTimeout as pause } from "node:timers/promises";
import { LaneproofError, nearestWord, type Standing, type ToolResult } from "@laneproof/core";
import type { Lane } from "../lane/lane.ts";
import { SESSION_TOOLS } from "../sessions/tools.ts";
import type { Trace } from "../tracing.ts";
import { Desk } from "./desk.ts";
import {
  close,
  differentChange,
  effects,
  LOOK_EVERY_MS,
  pages,
  requestHuman,
  reveal,
  waitForControl,
} from "./lane-tools.ts";
import { navigate, preview } from "./navigation.ts";
import { cdp, click, dialog, ready, screenshot, snapshot, type } from "./page-tools.ts";
import { ToolCall } from "./tool-call.ts";
import type { Tool } from "./tool.ts";

/** Every tool, as `POST /v1/tools/{name}` and `laneproof mcp` serve it. */
export const TOOLS: readonly Tool[] = [
  navigate,
  preview,
  pages,
  ready,
  snapshot,
  click,
  type,
  screenshot,
  dialog,
  close,
  reveal,
  effects,
  differentChange,
  requestHuman,
  waitForControl,
  cdp,
  ...SESSION_TOOLS,
];

export interface ToolCaller {
  readonly lane: Lane;
  /** The caller's lease. A pass stands for whichever its holder has at the moment, and for none in between. */
  standing(): Standing | undefined;
  readonly abandoned: AbortSignal;
  readonly trace: Trace;
}

export function toolNamed(name: string): Tool {
  const tool = TOOLS.find((one) => one.name === name);
  if (tool) return tool;
  const names = TOOLS.map((one) => one.name);
  const nearest = nearestWord(name.slice(0, 80), names);
  const fix = nearest === undefined ? `Use one of ${names.join(", ")}` : `Write "${nearest}"`;
  throw new LaneproofError("UNAVAILABLE", `There is no such tool. ${fix}.`);
}

export async function callTool(tool: Tool, body: unknown, caller: ToolCaller): Promise<ToolResult> {
  const { lane, abandoned, trace } = caller;
  const { timeoutMs, work } = tool.prepare(body);
  const deadline = performance.now() + timeoutMs;
  const once = (standing: Standing): Promise<ToolResult> => {
    const call = new ToolCall(
      Desk.of(lane, standing),
      Math.ceil(Math.max(1, deadline - performance.now())),
      abandoned,
      trace,
    );
    return call.run(() => work(call), !tool.keepsTime);
  };
  if (tool === waitForControl) return acrossEpochs(once, caller, deadline);
  const standing = caller.standing();
  if (standing) return once(standing);
  throw new LaneproofError(
    "STALE_EPOCH",
    'Somebody else has control of this lane. Call "wait_for_control" until it is handed back.',
  );
}

/** The one call that outlasts its epoch. While the lane is somebody else's, it tells that and nothing more. */
async function acrossEpochs(
  once: (standing: Standing) => Promise<ToolResult>,
  caller: ToolCaller,
  deadline: number,
): Promise<ToolResult> {
  for (;;) {
    const standing = caller.standing();
    try {
      if (standing) return await once(standing);
    } catch (error) {
      if (caller.standing()?.epoch === standing?.epoch) throw error;
    }
    if (caller.abandoned.aborted || performance.now() >= deadline)
      return { outcome: "done", control: "away", effects: [] };
    await pause(LOOK_EVERY_MS);
  }
}
