import { asEpoch, type LaneEvent, type LaneFacts, LaneproofError, type Role } from "@laneproof/core";
import type { Caller } from "./caller.ts";
import type { HostServices } from "./route.ts";

/**
 * Who may make a call.
 * - `party`: the operator, or somebody who has or had a lease on the lane in the path.
 * - `holder`: the token of any lease, present or past, or a pass.
 * - `actor`: any paired actor. `opener`: the one that opened the lane in the path.
 * - `approver`: a person with that role, or the operator where there is no policy.
 */
export type Who = "anyone" | "operator" | "party" | "holder" | "actor" | "opener" | Role;

export const NAMES: Readonly<Record<Who, string>> = {
  anyone: "anybody",
  operator: "the operator",
  party: "this lane's holder, the operator",
  holder: "a lease's holder",
  actor: "a paired actor",
  opener: "the actor that opened this lane",
  admin: "an administrator",
  approver: "an approver",
  auditor: "an auditor",
};

/** Gives the caller as the route should see it, or throws. */
export async function admitCaller(
  caller: Caller,
  who: Who | readonly Who[],
  services: HostServices,
  laneId: string,
): Promise<Caller> {
  const allowed = [who].flat();
  const hasPolicy = services.governance.inForce.current !== undefined;
  if (allowed.some((one) => isOneOf(one, caller, laneId, hasPolicy))) return caller;
  if (caller.role === "actor" && (allowed.includes("opener") || allowed.includes("party"))) {
    const { actor, generation } = caller;
    const opener = (await factsOf(services, laneId))?.openedBy;
    if (opener?.actor === actor && opener.generation === generation)
      return allowed.includes("opener") ? caller : leaseOf(actor, services, laneId);
  }
  throw refusalOf(caller, allowed, hasPolicy);
}

/** For a call that concerns no open lane. */
export function requireRole(caller: Caller, allowed: readonly Who[], hasPolicy: boolean): void {
  if (!allowed.some((one) => isOneOf(one, caller, "", hasPolicy)))
    throw refusalOf(caller, allowed, hasPolicy);
}

function refusalOf(caller: Caller, allowed: readonly Who[], hasPolicy: boolean): LaneproofError {
  if (caller.role === "stranger") {
    return new LaneproofError(
      "UNAUTHENTICATED",
      'Send "Authorization: Bearer TOKEN", with the token from serve.json or from your lease, or your current credential.',
    );
  }
  if (caller.role === "holder" && allowed.includes("party"))
    return new LaneproofError("SCOPE_DENIED", "That token is for another lane. Use this lane's own lease.");
  const whom = allowed.map((one) => (one === "approver" && !hasPolicy ? NAMES.operator : NAMES[one]));
  return new LaneproofError(
    "SCOPE_DENIED",
    `Only ${[...new Set(whom)].join(" or ")} may do that, and this is ${tokenOf(caller)}. Ask them, or use that credential.`,
  );
}

function isOneOf(who: Who, caller: Caller, laneId: string, hasPolicy: boolean): boolean {
  if (who === "anyone") return true;
  switch (caller.role) {
    case "operator":
      // A tool tells the operator itself which token it needs.
      return who === "operator" || who === "party" || who === "holder" || (who === "approver" && !hasPolicy);
    case "holder":
      return who === "holder" || (who === "party" && caller.laneId === laneId);
    case "actor":
      return who === "actor";
    case "person":
      return caller.person.roles.some((role) => role === who);
    case "stranger":
      return false;
  }
}

async function factsOf(services: HostServices, laneId: string): Promise<LaneFacts | undefined> {
  return services.lanes.find(laneId)?.facts ?? (await services.store.lanes.find(laneId))?.facts;
}

/** An actor's credential stands for the last lease that it had on its lane, so the lease rules judge it like any. */
async function leaseOf(actor: string, services: HostServices, laneId: string): Promise<Caller> {
  const lane = services.lanes.find(laneId);
  const history: readonly LaneEvent[] = lane?.events ?? (await services.store.lanes.history(laneId));
  const last = history.findLast((event) => event.kind === "acquired" && event.holder === actor);
  if (last === undefined)
    throw new LaneproofError("UNAVAILABLE", "That lane never had a holder. Open a new one.");
  const state = lane?.lease;
  const tokenDigest = state?.epoch === last.epoch && "tokenDigest" in state ? state.tokenDigest : "";
  return { role: "holder", laneId, epoch: asEpoch(last.epoch), tokenDigest };
}

function tokenOf(caller: Caller): string {
  if (caller.role === "person")
    return `the credential of ${caller.person.name} (${caller.person.roles.join(", ")})`;
  if (caller.role === "actor") return `the credential of the actor ${caller.actor}`;
  return caller.role === "holder" ? "a lease's token" : "the operator's token";
}
