import ipaddr from "ipaddr.js";
import { isLocalhostName } from "../request/origin.ts";

export { isLocalhostName };

type Address = ipaddr.IPv4 | ipaddr.IPv6;

const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR("2000::/3");
const NAT64 = ipaddr.IPv6.parseCIDR("64:ff9b::/96");
/** Azure serves each machine's own configuration at this address, which lies in a public range. */
const AZURE_HOST = "168.63.129.16";

/** Whether an address belongs to the open internet. Whatever is not known to is not. */
export function isPublicAddress(text: string): boolean {
  const address = parseAddress(text);
  if (address?.range() !== "unicast" || address.toString() === AZURE_HOST) return false;
  return address instanceof ipaddr.IPv4 || address.match(GLOBAL_IPV6);
}

/** `private` is an intranet's. `other` includes link-local addresses, where clouds serve a machine's credentials. */
export function scopeOf(text: string): "public" | "private" | "loopback" | "other" {
  if (isPublicAddress(text)) return "public";
  const range = parseAddress(text)?.range() ?? "";
  if (range === "loopback") return range;
  return ["private", "uniqueLocal", "carrierGradeNat"].includes(range) ? "private" : "other";
}

/** Whether a connection to an address would stay on the machine that has these interface addresses. */
export function isThisMachine(text: string, interfaces: readonly string[]): boolean {
  const address = parseAddress(text);
  if (address === undefined || ["loopback", "unspecified"].includes(address.range())) return true;
  return interfaces.some((own) => parseAddress(own)?.toString() === address.toString());
}

/** Whether a URL's host could lead to a public address. Of a name, only DNS can tell for sure. */
export function mayBePublic(host: string): boolean {
  if (/^\[|^[\d.]+$/.test(host)) return isPublicAddress(host.replace(/^\[|\]$/g, ""));
  return host.length <= 254 && /^[\w-]+(\.[\w-]+)*\.?$/.test(host) && !isLocalhostName(host);
}

/** A URL's IPv6 host, or the IPv4 address that it only wraps. */
export function plainAddress(host: string): string {
  const address = parseAddress(host.slice(1, -1));
  return address instanceof ipaddr.IPv4 ? address.toString() : host;
}

export function isLoopbackHost(host: string): boolean {
  return isLocalhostName(host) || parseAddress(host)?.range() === "loopback";
}

export function isInRange(text: string, cidr: string): boolean {
  const address = parseAddress(text);
  if (address === undefined || !ipaddr.isValidCIDR(cidr)) return false;
  const [base, bits] = ipaddr.parseCIDR(cidr);
  return base.kind() === address.kind() && address.match(base, bits);
}

/** A URL's host as sockets take it: an IPv6 address has no brackets. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

export function portOf(url: URL): number {
  return Number(url.port || (url.protocol === "https:" ? 443 : 80));
}

/** An IPv6 address that only wraps an IPv4 one is judged as that. */
function parseAddress(text: string): Address | undefined {
  const unzoned = text.replace(/%.*$/, "");
  if (!ipaddr.IPv4.isValidFourPartDecimal(unzoned) && !ipaddr.IPv6.isValid(unzoned)) return undefined;
  const address = ipaddr.process(unzoned);
  const isTranslated = address instanceof ipaddr.IPv6 && address.match(NAT64);
  return isTranslated ? ipaddr.fromByteArray(address.toByteArray().slice(12)) : address;
}
