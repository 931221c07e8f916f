import { isPublicAddress, isThisMachine, scopeOf } from "../egress/addresses.ts";
import { plainHost } from "../egress/denials.ts";

/**
 * Whether one of a certificate's DNS names covers a host name, as Chromium judges it. A wildcard is a whole first label,
 * stands for one label, and needs two more after it.
 */
export function coversName(dnsNames: readonly string[], hostname: string): boolean {
  const host = plainHost(hostname).toLowerCase();
  const [, ...parent] = host.split(".");
  const wildcard = parent.length >= 2 ? `*.${parent.join(".")}` : host;
  return dnsNames.some((name) => [host, wildcard].includes(name.toLowerCase().replace(/\.$/, "")));
}

/**
 * Whether the certificate of a server at these addresses may have its issuer fetched from `address`. A server chooses that
 * address, so it must lead no further inwards than the server itself is. A server with no known address counts as public.
 */
export function mayFetchIssuer(
  server: readonly string[],
  address: string,
  interfaces: readonly string[],
): boolean {
  const allAre = (test: (one: string) => boolean): boolean => server.length > 0 && server.every(test);
  if (scopeOf(address) === "other") return false;
  if (isThisMachine(address, interfaces)) return allAre((one) => isThisMachine(one, interfaces));
  return isPublicAddress(address) || allAre((one) => ["loopback", "private"].includes(scopeOf(one)));
}
