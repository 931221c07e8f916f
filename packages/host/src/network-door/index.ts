export { parseCertificates, trustsMore } from "./certificates.ts";
export { type NetworkDoor, type NetworkDoorOptions, openNetworkDoor } from "./door.ts";
export type { DoorRequest, Gate, Outcome, Passage } from "./gate.ts";
export { createDoorIdentity, type DoorIdentity } from "./identity.ts";
export type { Resolver, UpstreamOptions } from "./route.ts";
export { parseProxySettings } from "./upstream-proxy.ts";
export type { ProxyAccess } from "./password.ts";
