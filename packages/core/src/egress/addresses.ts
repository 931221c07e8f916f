import ipaddr from "ipaddr.js";

type Address = ipaddr.IPv4 | ipaddr.IPv6;

const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR("2000::/3");
const NAT64 = ipaddr.IPv6.parseCIDR("64:ff9b::/96");

/** Whether an address belongs to the open internet. Whatever is not known to is not. */
export function isPublicAddress(text: string): boolean {
  const address = parseAddress(text);
  if (address?.range() !== "unicast") return false;
  return address instanceof ipaddr.IPv4 || address.match(GLOBAL_IPV6);
}

/** Whether a connection to an address would stay on the machine that has these interface addresses. */
export function isThisMachine(text: string, interfaces: readonly string[]): boolean {
  const address = parseAddress(text);
  if (address === undefined || ["loopback", "unspecified"].includes(address.range())) return true;
  return interfaces.some((own) => parseAddress(own)?.toString() === address.toString());
}

export function isLocalhostName(host: string): boolean {
  return /(^|\.)localhost\.?$/.test(host);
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
