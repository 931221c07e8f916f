import { LaneproofError, nearestWord } from "@laneproof/core";
import {
  close,
  differentChange,
  effects,
  pages,
  requestHuman,
  reveal,
  waitForControl,
} from "../tools/lane-tools.ts";
import { navigate, preview } from "../tools/navigation.ts";
import { cdp, click, dialog, ready, screenshot, snapshot, type } from "../tools/page-tools.ts";
import type { Tool } from "../tools/tool.ts";
import { SESSION_TOOLS } from "./collection-tools.ts";
import type { HostServices } from "./route.ts";

/** Every tool, as `POST /v1/tools/{name}` and `laneproof mcp` serve it. */
export const TOOLS: readonly Tool<HostServices>[] = [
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

export function toolNamed(name: string): Tool<HostServices> {
  const tool = TOOLS.find((one) => one.name === name);
  if (tool) return tool;
  const names = TOOLS.map((one) => one.name);
  const nearest = nearestWord(name.slice(0, 80), names);
  const fix = nearest === undefined ? `Use one of ${names.join(", ")}` : `Write "${nearest}"`;
  throw new LaneproofError("UNAVAILABLE", `There is no such tool. ${fix}.`);
}
