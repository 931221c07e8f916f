import type { IncomingMessage } from "node:http";
import { asEpoch, LaneproofError, type Standing } from "@laneproof/core";
import type { Lanes, TokenLease } from "../lanes.ts";
import { digestOf } from "../token.ts";

/** Who is calling. A holder may be a past one: the lease rules tell it that it is stale. */
export type Caller = { readonly role: "operator" } | ({ readonly role: "holder" } & TokenLease);

/** A web page can make a browser call loopback, under its own name (DNS rebinding) or from its own origin. */
export function refuseForeign({ headers, socket }: IncomingMessage): void {
  const own = ["127.0.0.1", "localhost"].map((name) => `${name}:${socket.localPort}`);
  if (!own.includes(headers.host?.toLowerCase() ?? "")) {
    throw new LaneproofError("ORIGIN_DENIED", `The Host header is not this host's. Call http://${own[0]}.`);
  }
  if (headers.origin !== undefined && !own.some((host) => headers.origin === `http://${host}`)) {
    throw new LaneproofError("ORIGIN_DENIED", "Web pages cannot call this API. Send no Origin header.");
  }
}

export async function identify(
  request: IncomingMessage,
  operatorDigest: string,
  lanes: Lanes,
  takesPass = false,
): Promise<Caller> {
  const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
  if (token !== undefined && digestOf(token) === operatorDigest) return { role: "operator" };
  const lease =
    token === undefined
      ? undefined
      : ((takesPass ? lanes.shownPass(token) : undefined) ?? (await lanes.leaseOf(token)));
  if (lease !== undefined) return { role: "holder", ...lease };
  throw new LaneproofError(
    "UNAUTHENTICATED",
    'Send "Authorization: Bearer TOKEN", with the token from serve.json or from your lease.',
  );
}

export function requireOperator(caller: Caller): void {
  if (caller.role === "operator") return;
  throw new LaneproofError(
    "SCOPE_DENIED",
    "Only the operator may do that, and this is a lease's token. Ask the operator.",
  );
}

/** The operator, or somebody who has or had a lease on this lane. */
export function requireParty(caller: Caller, laneId: string): void {
  if (caller.role === "operator" || caller.laneId === laneId) return;
  throw new LaneproofError("SCOPE_DENIED", "That token is for another lane. Use this lane's own lease.");
}

export function standingOf(caller: Caller, epoch: number): Standing {
  return {
    epoch: asEpoch(epoch),
    by: caller.role === "operator" ? "operator" : { tokenDigest: caller.tokenDigest },
  };
}
