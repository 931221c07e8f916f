import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { networkInterfaces } from "node:os";
import { hostOf, isLocalhostName, portOf, refusalToConnect } from "@laneproof/core";
import type { Trust } from "./tls/context.ts";
import {
  type Environment,
  proxyFor,
  type ProxySettings,
  type UpstreamProxy,
} from "./connection/upstream-proxy.ts";

/** Resolves a host name to its IP addresses. */
export type Resolver = (hostname: string) => Promise<string[]>;

export interface UpstreamOptions extends Trust {
  /** DNS by default. It is never asked for `localhost` or a name below it, which are loopback. */
  readonly resolve?: Resolver | undefined;
  /** Where HTTPS_PROXY, HTTP_PROXY and NO_PROXY are read. By default there is no upstream proxy. */
  readonly env?: Environment | undefined;
  /** Whether the host listens on this port: its API, or any lane's door. */
  isOwnPort(port: number): boolean;
  /** Whether the lane's deny list or its policy's has a URL. The gate never sees the download of a missing issuer. */
  readonly denies?: ((url: URL) => boolean) | undefined;
}

/** Where an admitted request goes. Requests share a connection only if all of this is equal. */
export interface Destination {
  /** An `http` or `https` origin. */
  readonly origin: URL;
  readonly mayBePrivate: boolean;
  /** For a WebSocket, which needs an HTTP/1.1 connection to itself. */
  readonly upgrade: boolean;
  /** Offer the server no HTTP/2, because it has answered `HTTP_1_1_REQUIRED`. */
  readonly http1Only?: boolean;
}

export type Route =
  | { readonly kind: "direct"; readonly addresses: readonly string[] }
  /** By CONNECT, to the first of `hosts` that the proxy reaches. */
  | { readonly kind: "tunnel"; readonly proxy: UpstreamProxy; readonly hosts: readonly string[] }
  /** Plain HTTP, handed to the proxy as it is: many proxies allow CONNECT to port 443 alone. */
  | { readonly kind: "forward"; readonly proxy: UpstreamProxy };

/**
 * Decides how to reach a destination, or refuses it. Where an address had to be judged, the route holds that address and not
 * the name, so that no second DNS lookup can give another (DNS rebinding).
 */
export async function planRoute(
  { origin, mayBePrivate, upgrade }: Destination,
  options: UpstreamOptions,
  proxies: ProxySettings,
): Promise<Route> {
  const proxy = proxyFor(proxies, origin);
  const isOwnPort = options.isOwnPort(portOf(origin));
  if (proxy !== undefined && mayBePrivate && !isOwnPort) {
    if (origin.protocol === "http:" && !upgrade) return { kind: "forward", proxy };
    return { kind: "tunnel", proxy, hosts: [hostOf(origin)] };
  }

  const addresses = await addressesOf(hostOf(origin), options.resolve);
  const refusal = refusalToConnect({ origin: origin.origin, addresses, mayBePrivate, isOwnPort, interfaces });
  if (refusal) throw refusal;
  return proxy === undefined ? { kind: "direct", addresses } : { kind: "tunnel", proxy, hosts: addresses };
}

export async function addressesOf(host: string, resolve: Resolver = askDns): Promise<string[]> {
  if (isIP(host) !== 0) return [host];
  if (isLocalhostName(host)) return ["127.0.0.1", "::1"];
  const addresses = (await resolve(host)).filter((address) => isIP(address) !== 0);
  if (addresses.length === 0) throw new Error(`${host} has no address`);
  return addresses;
}

export async function askDns(hostname: string): Promise<string[]> {
  return (await lookup(hostname, { all: true })).map(({ address }) => address);
}

export function interfaces(): string[] {
  return Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
}
