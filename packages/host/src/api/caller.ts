import assert from "node:assert/strict";
import type { IncomingMessage } from "node:http";
import { asEpoch, type Caller, LaneproofError, type Standing } from "@laneproof/core";
import type { PolicyInForce } from "../policy/in-force.ts";
import { digestOf } from "../runtime/token.ts";
import type { HostServices } from "./route.ts";
import { refuseOtherUser } from "./same-user.ts";
import { cameOverTls } from "./tls-listener.ts";

/** A web page can make a browser call loopback, under its own name (DNS rebinding) or from its own origin. */
export function refuseCrossOrigin(request: IncomingMessage): void {
  const { headers, socket } = request;
  const called = headers.host?.toLowerCase() ?? "";
  // Over TLS, the certificate has already kept out a browser that called another name.
  const [scheme, own] = cameOverTls(socket)
    ? ["https", [called]]
    : ["http", ["127.0.0.1", "localhost"].map((name) => `${name}:${socket.localPort}`)];
  if (!own.includes(called)) {
    throw new LaneproofError("ORIGIN_DENIED", `The Host header is not this host's. Call http://${own[0]}.`);
  }
  if (headers.origin !== undefined && !own.some((host) => headers.origin === `${scheme}://${host}`)) {
    throw new LaneproofError("ORIGIN_DENIED", "Web pages cannot call this API. Send no Origin header.");
  }
}

export async function identify(
  request: IncomingMessage,
  operatorDigest: string,
  { lanes, governance }: HostServices,
  takesPass: boolean,
): Promise<Caller> {
  const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
  if (token === undefined) return { role: "stranger" };
  const digest = digestOf(token);
  if (digest === operatorDigest) return { role: "operator" };
  if (takesPass) await refuseOtherUser(lanes, token, request.socket);
  const lease = (takesPass ? lanes.shownPass(token) : undefined) ?? (await lanes.leaseOf(token));
  if (lease !== undefined) return { role: "holder", ...lease };
  const { inForce, pairings } = governance;
  const actor = await pairings.actorOf(digest);
  if (actor !== undefined) return { role: "actor", ...actor };
  return personOf(inForce, digest);
}

/** The person whose credential has this digest, or a stranger. */
export function personOf(inForce: PolicyInForce, digest: string): Caller {
  const person = inForce.current?.edition.people.find((one) => one.digest === digest);
  return person === undefined ? { role: "stranger" } : { role: "person", person };
}

/** As an effect names its approver. A person whose name is "operator" is not the operator. */
export function approverName(caller: Caller): string {
  return caller.role === "person" && caller.person.name !== "operator" ? caller.person.name : nameOf(caller);
}

/** As the audit log names a caller. */
export function nameOf(caller: Caller): string {
  if (caller.role === "person") return `person:${caller.person.name}`;
  if (caller.role === "actor") return `actor:${caller.actor}`;
  return caller.role === "holder" ? `lease:${caller.laneId}` : caller.role;
}

/** Narrows the type of a caller that `decideAccess` has let in. */
export function callerAs<Role extends Caller["role"]>(role: Role, caller: Caller): Caller & { role: Role } {
  assert.equal(caller.role, role);
  return caller as Caller & { role: Role };
}

export function standingOf(caller: Caller, epoch: number): Standing {
  const by =
    caller.role === "operator" ? "operator" : { tokenDigest: callerAs("holder", caller).tokenDigest };
  return { epoch: asEpoch(epoch), by };
}
