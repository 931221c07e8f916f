import { LaneproofError } from "../errors/error.ts";

/** A serialized `http` or `https` origin, as the URL Standard writes it. */
export type Origin = string & { readonly brand: "Origin" };

/** One origin, or with `wildcard` every name below `host` (but not `host` itself) on that scheme and port. */
export interface OriginPattern {
  readonly protocol: "http:" | "https:";
  readonly host: string;
  /** Empty for the scheme's default port, and `ANY_PORT` for all. */
  readonly port: string;
  readonly wildcard: boolean;
  /** Set on a wildcard whose names may lead to private addresses. */
  readonly private?: true;
}

/** How an origin matched. A wildcard match must not lead to a private address. A wildcard that may counts as exact. */
export type OriginMatch = "exact" | "wildcard" | "none";

export const ANY_PORT = "*";
/** Before a port, `private` is a host's name. */
export const PRIVATE_PREFIX = /^private:(?!(\d+|\*)\/?$|\/\/)/i;

const WEB_PROTOCOLS: Readonly<Record<string, OriginPattern["protocol"]>> = {
  "http:": "http:",
  "https:": "https:",
  "ws:": "http:",
  "wss:": "https:",
};

/** The origin that a request goes to. A WebSocket counts as its `http` twin; other schemes have none. */
export function originOf(url: URL): Origin | undefined {
  const protocol = WEB_PROTOCOLS[url.protocol];
  return protocol === undefined ? undefined : (`${protocol}//${url.host}` as Origin);
}

/** Parses one pattern, like `https://a.example`, `http://localhost:*` or `private:https://*.a.example`. Refuses what it cannot enforce. */
export function parseOriginPattern(text: string): OriginPattern {
  const refuse = (problem: string): LaneproofError =>
    new LaneproofError("INVALID", `${JSON.stringify(withoutSecrets(text))} ${problem}.`);

  const whole = text.trim().replace(PRIVATE_PREFIX, "");
  const [, scheme, star, written] = /^([a-z][a-z0-9+.-]*):\/\/(\*\.)?(.*)$/is.exec(whole) ?? [];
  if (scheme === undefined || written === undefined)
    throw refuse("is not an origin: write it like https://shop.example");
  if (!/^https?$/i.test(scheme)) {
    throw refuse("is not a web origin: use https:// or http://, which also cover wss:// and ws://");
  }
  if (star === undefined && /^\*(:[\d*]+)?\/?$/.test(written))
    throw refuse('has no valid host: to read the whole web, use --allow-public ("allowPublic")');
  // A port that is no scheme's default stands in for any, so that a second port is an error.
  const rest = written.replace(/^([^/?#]*):\*(?=[/?#]|$)/, "$1:1");
  if (/[*\s]/.test(rest.replace(/[/?#].*/s, "")) || !URL.canParse(`${scheme}://${rest}`)) {
    throw refuse(
      "has no valid host and port: write it like https://shop.example:8443 or https://*.shop.example",
    );
  }

  const url = new URL(`${scheme}://${rest}`);
  const pattern: OriginPattern = {
    protocol: url.protocol as OriginPattern["protocol"],
    host: url.hostname,
    port: rest === written ? url.port : ANY_PORT,
    wildcard: star !== undefined,
    ...(star !== undefined && whole !== text.trim() && !isLocalhostName(url.hostname) && { private: true }),
  };
  if (!/^(\[[0-9a-f:]+\]|[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?)$/.test(pattern.host) || pattern.port === "0") {
    throw refuse(
      "has no valid host and port: write it like https://shop.example:8443 or https://*.shop.example",
    );
  }
  if (pattern.wildcard && isAddress(pattern.host))
    throw refuse("puts a wildcard on an address: list each address");
  if (url.username !== "" || url.password !== "") {
    throw refuse(`holds a user name or password: write ${formatOriginPattern(pattern)}`);
  }
  if (url.pathname !== "/" || url.search !== "" || url.hash !== "") {
    throw refuse(
      `has a path, query or fragment, and only whole origins can be enforced: write ${formatOriginPattern(pattern)}`,
    );
  }
  return pattern;
}

export function formatOriginPattern(pattern: OriginPattern): string {
  const { protocol, host, port, wildcard } = pattern;
  return `${pattern.private ? "private:" : ""}${protocol}//${wildcard ? "*." : ""}${host}${port === "" ? "" : `:${port}`}`;
}

/** The pattern that matches just this origin. */
export function partsOf(origin: Origin): OriginPattern {
  const { protocol, hostname, port } = new URL(origin);
  return { protocol: protocol as OriginPattern["protocol"], host: hostname, port, wildcard: false };
}

/** For a text that a page chose. Undefined unless it is one origin, which no list would read as more. */
export function patternOfOrigin(text: string): OriginPattern | undefined {
  try {
    const pattern = parseOriginPattern(text);
    return isOneOrigin(pattern) && formatOriginPattern(pattern) === text ? pattern : undefined;
  } catch {
    return undefined;
  }
}

function isOneOrigin({ wildcard, port }: OriginPattern): boolean {
  return !wildcard && port !== ANY_PORT;
}

export function isLocalhostName(host: string): boolean {
  return /(^|\.)localhost\.?$/.test(host);
}

/** Anybody may own a name under a wildcard, and point it anywhere. Those under `localhost` are always loopback. */
export function allowsPrivate(pattern: OriginPattern): boolean {
  return !pattern.wildcard || pattern.private === true || isLocalhostName(pattern.host);
}

export function matchOrigin(patterns: readonly OriginPattern[], origin: Origin): OriginMatch {
  const one = partsOf(origin);
  const matching = patterns.filter((pattern) => covers(pattern, one));
  if (matching.length === 0) return "none";
  return matching.some(allowsPrivate) ? "exact" : "wildcard";
}

/** Whether every origin that `narrow` matches is matched by one of `patterns`, at whatever address. */
export function isCovered(narrow: OriginPattern, patterns: readonly OriginPattern[]): boolean {
  return patterns.some((wide) => covers(wide, narrow));
}

/** Whether some origin matches both `one` and a pattern of the list. */
export function overlaps(patterns: readonly OriginPattern[], one: OriginPattern): boolean {
  return patterns.some((other) => commonPart(one, other) !== undefined);
}

/** Patterns for just the origins that both lists match, at whatever address. */
export function intersectionOf(
  some: readonly OriginPattern[],
  more: readonly OriginPattern[],
): OriginPattern[] {
  const parts = some.flatMap((one) =>
    isCovered(one, more) ? [one] : more.flatMap((other) => commonPart(other, one) ?? []),
  );
  return [...new Map(parts.map((one) => [formatOriginPattern(one), one])).values()];
}

/** One may have the narrower host, and the other the narrower port. */
function commonPart(a: OriginPattern, b: OriginPattern): OriginPattern | undefined {
  if (a.protocol !== b.protocol || !(coversPort(a, b) || coversPort(b, a))) return undefined;
  const named = coversHost(b, a) ? a : coversHost(a, b) ? b : undefined;
  return named && { ...named, port: a.port === ANY_PORT ? b.port : a.port };
}

function covers(wide: OriginPattern, narrow: OriginPattern): boolean {
  return wide.protocol === narrow.protocol && coversPort(wide, narrow) && coversHost(wide, narrow);
}

function coversPort(wide: OriginPattern, narrow: OriginPattern): boolean {
  return wide.port === narrow.port || wide.port === ANY_PORT;
}

function coversHost(wide: OriginPattern, { host, wildcard }: OriginPattern): boolean {
  if (wide.host === host) return wide.wildcard === wildcard;
  return wide.wildcard && host.length > wide.host.length + 1 && host.endsWith(`.${wide.host}`);
}

function isAddress(host: string): boolean {
  return host.startsWith("[") || /^[\d.]+$/.test(host);
}

function withoutSecrets(text: string): string {
  return text
    .replace(/^([^/]*\/\/)?[^/]*@/, "$1…@")
    .replace(/([?#]).+$/s, "$1…")
    .slice(0, 200);
}
