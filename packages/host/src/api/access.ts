import {
  type AccessSnapshot,
  type ActorIdentity,
  asEpoch,
  type Caller,
  decideAccess,
  LaneproofError,
  type Permissions,
} from "@laneproof/core";
import type { HostServices } from "./route.ts";

/** The facts that cost a query or a system call, and are fetched only when the decision asks for them. */
interface AccessLookUps {
  opener(): Promise<ActorIdentity | undefined>;
  ownUser(): Promise<boolean>;
}

/** Carries out `decideAccess`: gives what the caller may do, or throws its refusal. */
export async function authorize(snapshot: AccessSnapshot, lookUps?: AccessLookUps): Promise<Permissions> {
  const access = decideAccess(snapshot);
  switch (access.kind) {
    case "allow":
      return access.permissions;
    case "refuse":
      throw access.refusal;
    case "find-opener":
      return authorize({ ...snapshot, opener: (await lookUps?.opener()) ?? null }, lookUps);
    case "check-user":
      return authorize({ ...snapshot, ownUser: (await lookUps?.ownUser()) ?? false }, lookUps);
  }
}

/** An actor as the holder of the last lease that it had on a lane. */
export async function lastLeaseOf(actor: string, services: HostServices, laneId: string): Promise<Caller> {
  const lane = services.lanes.find(laneId);
  const history = lane?.events ?? (await services.store.lanes.history(laneId));
  const last = history.findLast((event) => event.kind === "acquired" && event.holder === actor);
  if (last === undefined)
    throw new LaneproofError("UNAVAILABLE", "That lane never had a holder. Open a new one.");
  const state = lane?.lease;
  const tokenDigest = state?.epoch === last.epoch && "tokenDigest" in state ? state.tokenDigest : "";
  return { role: "holder", laneId, epoch: asEpoch(last.epoch), tokenDigest };
}
