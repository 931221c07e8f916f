import { type Standing, type ToolResult, ToolResultSchema, wellFormed } from "@laneproof/core";
import { Type } from "typebox";
import { callTool } from "../tools/call-tool.ts";
import { answerRelay, NEWS_CALL, withNews } from "../tools/with-news.ts";
import { callerAs, standingOf } from "./caller.ts";
import { liveLane } from "./lane-routes.ts";
import { type ApiCall, route } from "./route.ts";
import { toolNamed, TOOLS } from "./tool-table.ts";

const names = [...TOOLS.map((tool) => tool.name), NEWS_CALL];

export const TOOL_ROUTE = route("tool.call", "POST /v1/tools/:name", "Call a tool on the lane of the token")
  .schema({
    description: "Each tool's own path gives its arguments.",
    params: { name: Type.Enum(names, { description: "The tool's name." }) },
    query: {
      relayed: Type.Optional(
        Type.Boolean({
          description: "True from a relay, whose calls do not count as a client's connection.",
        }),
      ),
    },
    uncheckedBody: Type.Object({}),
    answer: ToolResultSchema,
  })
  .handle(async (call) => wellFormed(await handle(call)));

async function handle(call: ApiCall): Promise<ToolResult> {
  const { services, id, query, body, abandoned, trace } = call;
  await call.authorize({});
  const caller = callerAs("holder", call.caller);
  const ofToken = standingOf(caller, caller.epoch);
  const lane = await liveLane(services, caller.laneId, ofToken);
  if (caller.passOf !== undefined) await lane.supervision.pause();
  const standing = (): Standing | undefined => {
    const state = lane.lease;
    if (caller.passOf === undefined || state.kind === "released") return ofToken;
    const holds = "holder" in state && state.holder === caller.passOf;
    return holds ? { epoch: state.epoch, by: { tokenDigest: state.tokenDigest } } : undefined;
  };
  const listener = { lane, standing, abandoned, relayed: query.relayed === "true" };
  if (id === NEWS_CALL) return answerRelay(listener, body);
  const now = standing();
  const refusal = now && lane.refusal(now);
  if (refusal) await lane.notingRefusal("tool", () => Promise.reject(refusal));
  return withNews(listener, () => {
    const tool = toolNamed(id);
    return trace.span(`tool.${tool.name}`, {}, (inner) =>
      callTool(tool, body, { ...listener, trace: inner }, services),
    );
  });
}
