import { LaneproofError } from "../errors/error.ts";

/** A serialized `http` or `https` origin, as the URL Standard writes it. */
export type Origin = string & { readonly brand: "Origin" };

/** One origin, or with `wildcard` every name below `host` (but not `host` itself) on that scheme and port. */
export interface OriginPattern {
  readonly protocol: "http:" | "https:";
  readonly host: string;
  /** Empty for the scheme's default port. */
  readonly port: string;
  readonly wildcard: boolean;
}

/** How an origin matched. A wildcard match is weaker: it must not lead to a private address. */
export type OriginMatch = "exact" | "wildcard" | "none";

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

/** Parses `https://a.example`, `https://*.a.example` and either with a port. Refuses what it cannot enforce. */
export function parseOriginPattern(text: string): OriginPattern {
  const refuse = (problem: string): LaneproofError =>
    new LaneproofError("INVALID", `${JSON.stringify(withoutSecrets(text))} ${problem}.`);

  const [, scheme, star, rest] = /^([a-z][a-z0-9+.-]*):\/\/(\*\.)?(.*)$/is.exec(text.trim()) ?? [];
  if (scheme === undefined || rest === undefined)
    throw refuse("is not an origin: write it like https://shop.example");
  if (!/^https?$/i.test(scheme)) {
    throw refuse("is not a web origin: use https:// or http://, which also cover wss:// and ws://");
  }
  if (/[*\s]/.test(rest) || !URL.canParse(`${scheme}://${rest}`)) {
    throw refuse(
      "has no valid host and port: write it like https://shop.example:8443 or https://*.shop.example",
    );
  }

  const url = new URL(`${scheme}://${rest}`);
  const pattern: OriginPattern = {
    protocol: url.protocol as OriginPattern["protocol"],
    host: url.hostname,
    port: url.port,
    wildcard: star !== undefined,
  };
  if (!/^(\[[0-9a-f:]+\]|[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?)$/.test(pattern.host) || pattern.port === "0") {
    throw refuse("has no valid host and port: write it like https://shop.example:8443");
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

export function formatOriginPattern({ protocol, host, port, wildcard }: OriginPattern): string {
  return `${protocol}//${wildcard ? "*." : ""}${host}${port === "" ? "" : `:${port}`}`;
}

export function matchOrigin(patterns: readonly OriginPattern[], origin: Origin): OriginMatch {
  const { protocol, hostname, port } = new URL(origin);
  const candidates = patterns.filter((pattern) => pattern.protocol === protocol && pattern.port === port);
  if (candidates.some(({ wildcard, host }) => !wildcard && host === hostname)) return "exact";
  const below = (host: string): boolean => hostname.endsWith(`.${host}`) && hostname.length > host.length + 1;
  return candidates.some(({ wildcard, host }) => wildcard && below(host)) ? "wildcard" : "none";
}

/** Whether every origin that `narrow` matches is matched by one of `patterns`. */
export function isCovered(narrow: OriginPattern, patterns: readonly OriginPattern[]): boolean {
  return patterns.some(
    (wide) =>
      wide.protocol === narrow.protocol &&
      wide.port === narrow.port &&
      (wide.host === narrow.host
        ? wide.wildcard === narrow.wildcard
        : wide.wildcard && narrow.host.endsWith(`.${wide.host}`)),
  );
}

/** Whether some origin matches both `one` and a pattern of the list. */
export function overlaps(patterns: readonly OriginPattern[], one: OriginPattern): boolean {
  return isCovered(one, patterns) || patterns.some((other) => isCovered(other, [one]));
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
