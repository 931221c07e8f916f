import {
  asEpoch,
  type IssuedPass,
  KeepSchema,
  LaneproofError,
  type LaneStatus,
  parseShape,
  PassSchema,
  RenewSchema,
} from "@laneproof/core";
import { nameOf } from "./caller.ts";
import { liveLane } from "./lane-routes.ts";
import type { ApiCall, Route } from "./route.ts";

/** Finds a machine that has left the network, and keeps an idle connection open through a firewall. */
const TCP_KEEP_ALIVE_MS = 15_000;
const who = ["operator", "opener"] as const;

/** The calls of a process that looks after a lane for its holder, as `run` and `mcp` do. */
export const SUPERVISOR_ROUTES = [
  { method: "POST", path: "/v1/lanes/:id/pass", name: "lane.pass", who, status: 201, answer: pass },
  { method: "POST", path: "/v1/lanes/:id/keep", name: "lane.keep", who, answer: keep },
  { method: "POST", path: "/v1/lanes/:id/resume", name: "lane.resume", who, answer: resume },
] as const satisfies readonly Route[];

async function pass(call: ApiCall): Promise<IssuedPass> {
  const { holder, sameUser: asked } = parseShape(PassSchema, call.body, "The body");
  requireOwnName(call, holder);
  const sameUser = asked && (await call.fromOwnUser());
  const token = call.lanes.issuePass(await liveLane(call.services, call.id), holder, sameUser === true);
  return { cdpUrl: call.cdpUrl(token), sameUser };
}

/** Answers only when the lane ends. Until then the open connection shows that its process exists. */
async function keep(call: ApiCall): Promise<object> {
  const { socket, abandoned, remote } = call;
  const { holder } = parseShape(KeepSchema, call.body, "The body");
  requireOwnName(call, holder);
  const lane = await liveLane(call.services, call.id);
  socket.setKeepAlive(true, TCP_KEEP_ALIVE_MS);
  const closed = new Promise<"died" | "unreachable">((resolve) => {
    // From another machine only an orderly close shows a death. An error may be a sleeping laptop's network.
    const close = (): void => resolve(remote && socket.errored ? "unreachable" : "died");
    if (abandoned.aborted) close();
    abandoned.addEventListener("abort", close);
  });
  await lane.supervision.attach(holder, closed);
  return {};
}

async function resume(call: ApiCall): Promise<LaneStatus> {
  const epoch = asEpoch(parseShape(RenewSchema, call.body, "The body").epoch);
  const lane = await liveLane(call.services, call.id, { epoch, by: "operator" });
  const { holder } = lane.status();
  if (holder !== undefined) requireOwnName(call, holder);
  await lane.resume(epoch, nameOf(call.caller), call.trace);
  return lane.status();
}

function requireOwnName({ caller }: ApiCall, holder: string): void {
  if (caller.role !== "actor" || holder === caller.actor) return;
  throw new LaneproofError("SCOPE_DENIED", `An actor does that for itself only, as "${caller.actor}".`);
}
