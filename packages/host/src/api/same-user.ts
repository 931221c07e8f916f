import type { Socket } from "node:net";
import { LaneproofError } from "@laneproof/core";
import type { Lanes } from "../lane/lanes.ts";
import { isOwnUser } from "../runtime/local-peer.ts";

/** A connection keeps its user, and asking the system takes time. */
const OWN = new WeakSet<Socket>();

/** Whether a caller is a process of the host's own user, on the loopback listener. */
export async function isHostsUser(socket: Socket): Promise<boolean> {
  if (!OWN.has(socket) && !("encrypted" in socket) && (await isOwnUser(socket))) OWN.add(socket);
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
