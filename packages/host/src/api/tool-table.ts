import { LaneproofError, nearestWord } from "@laneproof/core";
import { GRANT_TOOLS } from "../tools/grant-tools.ts";
import { INPUT_TOOLS } from "../tools/input-tools.ts";
import { LANE_TOOLS } from "../tools/lane-tools.ts";
import { NAVIGATION_TOOLS } from "../tools/navigation.ts";
import { READING_TOOLS } from "../tools/reading-tools.ts";
import { SECRET_TOOLS } from "../tools/secret-tools.ts";
import type { Tool } from "../tools/tool.ts";
import { SESSION_TOOLS } from "./collection-tools.ts";
import type { HostServices } from "./route.ts";

/** Every tool, as `POST /v1/tools/{name}` and `laneproof mcp` serve it. */
export const TOOLS: readonly Tool<HostServices>[] = [
  ...NAVIGATION_TOOLS,
  ...READING_TOOLS,
  ...INPUT_TOOLS,
  ...LANE_TOOLS,
  ...GRANT_TOOLS,
  ...SECRET_TOOLS,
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
