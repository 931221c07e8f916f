import { isPublicAddress, isThisMachine } from "../egress/addresses.ts";
import { LaneproofError } from "../errors/error.ts";

/** Only an origin that is listed by its full name, or by a wildcard that says so, may lead to a private address. */
export function mayBePrivate(match: "exact" | "wildcard" | "none"): boolean {
  return match === "exact";
}

/** All that decides whether the network door may connect, once DNS has answered. */
export interface AddressSnapshot {
  readonly origin: string;
  readonly addresses: readonly string[];
  readonly mayBePrivate: boolean;
  /** Whether the host listens on the origin's port: its API, or any lane's door. */
  readonly isOwnPort: boolean;
  /** The addresses of this machine's network interfaces. Asked only when they matter. */
  interfaces(): readonly string[];
}

/** Why the door may not connect. One bad address refuses them all, as the door may try any. */
export function refusalToConnect(snapshot: AddressSnapshot): LaneproofError | undefined {
  const { origin, addresses, isOwnPort } = snapshot;
  const isLocal = (address: string): boolean => isThisMachine(address, snapshot.interfaces());
  if (isOwnPort && addresses.some(isLocal)) {
    const message = `${origin} is laneproof's own port, which no lane may reach. Nothing was sent.`;
    return new LaneproofError("ORIGIN_DENIED", message);
  }
  if (snapshot.mayBePrivate || addresses.every((one) => isPublicAddress(one) && !isLocal(one)))
    return undefined;
  const message = `${origin} leads to a private address, which neither a wildcard, the open web nor a grant covers. Nothing was sent. Ask the operator to allow this origin by its full name, or its wildcard with "private:" in front.`;
  return new LaneproofError("ORIGIN_DENIED", message);
}
