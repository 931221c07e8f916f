import { mayBePublic } from "../egress/addresses.ts";
import { type Denial, denialOf, denialOfAll, deniesHost } from "../egress/denials.ts";
import type { EgressTerms } from "../egress/egress.ts";
import { LaneproofError } from "../errors/error.ts";
import type { PolicyAuthority } from "../policy/authority.ts";
import {
  intersectionOf,
  isCovered,
  matchOrigin,
  type Origin,
  originOf,
  type OriginPattern,
} from "../request/origin.ts";

/** Parsers disagree on other names, and to Chromium an address that it cannot parse means every origin. */
const PLAIN_ORIGIN = /^https?:\/\/([\w.-]{1,253}|\[[\da-f:]+\])(:\d+)?$/;

/** The fields of a cookie that say which sites get it. A `domain` with a leading dot also covers the names below it. */
export interface CookiePlace {
  readonly domain: string;
  readonly partitionKey?: { readonly topLevelSite: string } | undefined;
}

/** The origins whose documents and stored data are a lane's. */
export interface Visitable {
  /** What policy leaves of its `allow`. */
  readonly listed: readonly OriginPattern[];
  /** What policy leaves of its `allowPublic`. Only the hosts that may be public count. */
  readonly open: "all" | readonly OriginPattern[];
  readonly deny: readonly Denial[];
}

/** A barred lane keeps all its origins, because both doors refuse it anyway. */
export function visitableWithin(
  authority: PolicyAuthority,
  terms: Pick<EgressTerms, "allow" | "allowPublic" | "deny">,
): Visitable {
  const layers = authority.kind === "limited" ? authority.layers : [];
  const deny = [terms, ...layers].flatMap((one) => one.deny ?? []);
  let listed = terms.allow;
  let open: Visitable["open"] = terms.allowPublic ? "all" : [];
  for (const { allow, allowPublic } of layers) {
    const isOpen = ({ host }: OriginPattern): boolean => allowPublic && mayBePublic(host);
    listed = [
      ...listed.filter(isOpen),
      ...intersectionOf(
        listed.filter((one) => !isOpen(one)),
        allow,
      ),
    ];
    if (!allowPublic) open = open === "all" ? allow : intersectionOf(open, allow);
  }
  return { listed: listed.filter((one) => !denialOfAll(deny, one)), open, deny };
}

/** By what an address may be visited, if it may. */
export function reachOf({ listed, open, deny }: Visitable, address: string): "listed" | "open" | undefined {
  const origin = originIn(address);
  if (origin === undefined || denialOf(deny, origin)) return undefined;
  if (matchOrigin(listed, origin) !== "none") return "listed";
  const isOpen = open === "all" || matchOrigin(open, origin) !== "none";
  return isOpen && mayBePublic(new URL(origin).hostname) ? "open" : undefined;
}

/** True only if no origin of `before` is gone from `after`, or has gone from listed to open. */
export function keepsAll(before: Visitable, after: Visitable): boolean {
  const { open } = after;
  const denied = new Set(before.deny.map(({ text }) => text));
  return (
    before.listed.every((one) => isCovered(one, after.listed)) &&
    (open === "all" || (before.open !== "all" && before.open.every((one) => isCovered(one, open)))) &&
    after.deny.every(({ text }) => denied.has(text))
  );
}

/** The origin of an address, or of the address inside a `blob:` one. */
export function originIn(address: string): Origin | undefined {
  const inner = address.replace(/^blob:/, "");
  return URL.canParse(inner) ? originOf(new URL(inner)) : undefined;
}

export function hasOrigin(patterns: readonly OriginPattern[], address: string): boolean {
  const origin = originIn(address);
  return origin !== undefined && matchOrigin(patterns, origin) !== "none";
}

/** Whether a page of one of the origins would be given the cookie. Cookies tell neither ports nor schemes apart. */
export function hasCookie(patterns: readonly OriginPattern[], cookie: CookiePlace): boolean {
  return ownsCookie({ listed: patterns, open: [], deny: [] }, cookie);
}

/** A host that is denied on any port keeps its cookies from a wildcard and from the open web. */
export function ownsCookie(visitable: Visitable, { domain, partitionKey }: CookiePlace): boolean {
  return (
    ownsDomain(visitable, domain) &&
    (partitionKey === undefined || ownsSite(visitable, partitionKey.topLevelSite))
  );
}

/**
 * Whether one of Chromium's storage keys, or an origin, is among the origins. `ORIGIN/^0SITE` is what ORIGIN stored
 * inside a page of SITE. Only the spelling that Chromium itself writes passes, so it cannot read another origin there.
 */
export function ownsStorage(visitable: Visitable, key: string): boolean {
  const [address = "", ...attributes] = key.split("^");
  const origin = originIn(address);
  return (
    reachOf(visitable, address) !== undefined &&
    PLAIN_ORIGIN.test(origin ?? "") &&
    (key === origin || key.startsWith(`${origin}/`)) &&
    attributes.every((attribute) => !attribute.startsWith("0") || ownsSite(visitable, attribute.slice(1)))
  );
}

function ownsSite(visitable: Visitable, site: string): boolean {
  return URL.canParse(site) && ownsDomain(visitable, `.${new URL(site).hostname}`);
}

function ownsDomain({ listed, open, deny }: Visitable, domain: string): boolean {
  const written = `http://${domain.replace(/^\./, "")}/`;
  if (/[\s/\\?#@]/.test(domain) || !URL.canParse(written)) return false;
  const name = new URL(written).hostname;
  const isAtOrBelow = (host: string): boolean => `.${host}`.endsWith(`.${name}`);
  const gets = ({ host, wildcard }: OriginPattern): boolean =>
    (wildcard ? name.endsWith(`.${host}`) : name === host) || (domain.startsWith(".") && isAtOrBelow(host));
  if (deniesHost(deny, name)) return listed.some((one) => isAtOrBelow(one.host) && gets(one));
  return listed.some(gets) || ((open === "all" || open.some(gets)) && mayBePublic(name));
}

export function outsideTheLane(what: string | undefined): LaneproofError {
  return new LaneproofError(
    "ORIGIN_DENIED",
    `This lane may not visit ${what ?? "that origin"}, nor use its cookies or storage. Do not look for another way there: ask the operator to allow it.`,
  );
}
