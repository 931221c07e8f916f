import {
  asEpoch,
  EmptySchema,
  EpochSchema,
  IssuedPassSchema,
  KeepSchema,
  LaneStatusSchema,
  PassSchema,
} from "@laneproof/core";
import { nameOf } from "./caller.ts";
import { LANE_ID, liveLane } from "./lane-routes.ts";
import { route } from "./route.ts";
import { isHostsUser } from "./same-user.ts";
import { cameOverTls } from "./tls-listener.ts";

/** Detects a machine that has left the network, and keeps an idle connection open through a firewall. */
const TCP_KEEP_ALIVE_MS = 15_000;

/** The calls of a process that looks after a lane for its holder, as `run` and `mcp` do. */
export const SUPERVISOR_ROUTES = [
  route("lane.pass", "POST /v1/lanes/:id/pass", "Get a CDP URL that is good whenever one holder has the lane")
    .schema({ params: LANE_ID, body: PassSchema, status: 201, answer: IssuedPassSchema })
    .handle(async ({ services, id, body, socket, authorize, cdpUrl }) => {
      await authorize({ holder: body.holder });
      const sameUser = body.sameUser && (await isHostsUser(socket));
      const token = services.lanes.issuePass(await liveLane(services, id), body.holder, sameUser === true);
      return { cdpUrl: cdpUrl(token), sameUser };
    }),
  route("lane.keep", "POST /v1/lanes/:id/keep", "Tie a lane to the life of the calling process")
    .schema({
      description:
        "It answers when the lane ends. While it is open, the holder's expired lease waits to be resumed. If its connection closes, the lane ends, unless somebody else has control.",
      params: LANE_ID,
      body: KeepSchema,
      answer: EmptySchema,
    })
    .handle(async ({ services, id, body: { holder }, socket, abandoned, authorize }) => {
      await authorize({ holder });
      const lane = await liveLane(services, id);
      socket.setKeepAlive(true, TCP_KEEP_ALIVE_MS);
      const closed = new Promise<"died" | "unreachable">((resolve) => {
        // From another machine only an orderly close shows a death. An error may be a sleeping laptop's network.
        const close = (): void => resolve(cameOverTls(socket) && socket.errored ? "unreachable" : "died");
        if (abandoned.aborted) close();
        abandoned.addEventListener("abort", close);
      });
      await lane.supervision.attach(holder, closed);
      return {};
    }),
  route("lane.resume", "POST /v1/lanes/:id/resume", "Resume a kept lane's expired lease, under a new epoch")
    .schema({ params: LANE_ID, body: EpochSchema, answer: LaneStatusSchema })
    .handle(async ({ services, id, body, caller, trace, authorize }) => {
      const epoch = asEpoch(body.epoch);
      const lane = await liveLane(services, id, { epoch, by: "operator" });
      await authorize({ holder: lane.status().holder });
      await lane.resume(epoch, nameOf(caller), trace);
      return lane.status();
    }),
];
