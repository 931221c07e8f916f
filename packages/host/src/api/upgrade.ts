import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { LaneproofError } from "@laneproof/core";
import { WebSocketServer } from "ws";
import { batching } from "../command-door/batching-socket.ts";
import { LIMITS } from "../runtime/limits.ts";
import { type CallRate, TooManyCalls } from "./call-rate.ts";
import { refuseCrossOrigin } from "./caller.ts";
import { liveLane } from "./lane-routes.ts";
import { PROBLEM_TYPE, problemOf } from "./problem.ts";
import type { HostServices } from "./route.ts";
import { refuseOtherUser } from "./same-user.ts";

/** Takes WebSockets for the command door. The token in the path alone selects the lane. */
export function commandDoorUpgrades(
  services: HostServices,
  rate: CallRate,
): (request: IncomingMessage, socket: Duplex, head: Buffer) => void {
  const { lanes } = services;
  const server = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: LIMITS.messageBytes,
  });

  const enter = async (request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> => {
    refuseCrossOrigin(request);
    await services.membership.catchUp();
    const token = /^\/cdp\/([\w-]+)\/?(\?.*)?$/.exec(request.url ?? "")?.[1] ?? "";
    await refuseOtherUser(lanes, token, request.socket);
    const pass = lanes.shownPass(token);
    await lanes.find(pass?.laneId ?? "")?.supervision.pause();
    const lease = lanes.leaseOfPass(token) ?? (await lanes.leaseOf(token));
    const call = { name: "connect", address: request.socket.remoteAddress };
    rate.count(lease ? { role: "holder", ...lease } : { role: "stranger" }, call);
    if (lease === undefined)
      throw new LaneproofError(
        "UNAUTHENTICATED",
        "That is no lease's address. Use the cdpUrl of your lease.",
      );
    const standing = { epoch: lease.epoch, by: { tokenDigest: lease.tokenDigest } };
    const lane = await liveLane(services, lease.laneId, standing);
    await lane.notingRefusal("connect", () => {
      const barred = (): LaneproofError | undefined => lane.policy.refusalOfFeature("cdp");
      lane.clients.admit(standing, barred);
      server.handleUpgrade(request, socket, head, (client) =>
        lane.clients.connect(batching(client, socket), standing, { barred, byPass: pass !== undefined }),
      );
    });
  };

  return (request, socket, head) => {
    socket.on("error", () => socket.destroy());
    enter(request, socket, head).catch(async (error: unknown) => {
      const { refusedCalls } = services.governance;
      if (error instanceof TooManyCalls) refusedCalls.count("cdp-client");
      else
        await refusedCalls.note("cdp-client", {
          call: "connect",
          code: problemOf(error).code,
        });
      refuseUpgrade(socket, error);
    });
  };
}

export function refuseUpgrade(socket: Duplex, error: unknown): void {
  const problem = problemOf(error);
  const body = JSON.stringify(problem);
  const head = [
    `HTTP/1.1 ${problem.status} ${problem.title}`,
    `content-type: ${PROBLEM_TYPE}`,
    `content-length: ${Buffer.byteLength(body)}`,
    `laneproof-code: ${problem.code}`,
    "connection: close",
  ];
  socket.end(`${head.join("\r\n")}\r\n\r\n${body}`, () => socket.destroy());
}
