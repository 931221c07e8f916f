import type { Socket } from "node:net";
import { LaneproofError } from "@laneproof/core";
import type { Lanes } from "../lane/lanes.ts";
import { isOwnUser } from "../runtime/local-peer.ts";
import { cameOverTls } from "./tls-listener.ts";

/** A cache: a connection's user cannot change, and asking the operating system is slow. */
const OWN = new WeakSet<Socket>();

/** Whether a caller is a process of the host's own user, on the loopback listener. */
export async function isHostsUser(socket: Socket): Promise<boolean> {
  if (!OWN.has(socket) && !cameOverTls(socket) && (await isOwnUser(socket))) OWN.add(socket);
  return OWN.has(socket);
}

/** A pass in a command's arguments can be read by every user of the machine, so it alone must not be enough. */
export async function refuseOtherUser(lanes: Lanes, token: string, socket: Socket): Promise<void> {
  if (!lanes.isForSameUser(token) || (await isHostsUser(socket))) return;
  throw new LaneproofError(
    "UNAUTHENTICATED",
    'Only the user who started "laneproof run" can use its address. Start it as this user, with --credential and --url.',
  );
}
