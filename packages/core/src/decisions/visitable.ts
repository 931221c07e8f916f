import { LaneproofError } from "../errors/error.ts";
import type { PolicyAuthority } from "../policy/authority.ts";
import { isCovered, matchOrigin, type Origin, originOf, type OriginPattern } from "../request/origin.ts";

/** Parsers disagree on other names, and to Chromium an address that it cannot parse means every origin. */
const PLAIN_ORIGIN = /^https?:\/\/([\w.-]{1,253}|\[[\da-f:]+\])(:\d+)?$/;

/** The fields of a cookie that say which sites get it. A `domain` with a leading dot also covers the names below it. */
export interface CookiePlace {
  readonly domain: string;
  readonly partitionKey?: { readonly topLevelSite: string } | undefined;
}

/** The origins whose documents and stored data are a lane's. A barred lane keeps them all, because both doors refuse it anyway. */
export function visitableWithin(
  authority: PolicyAuthority,
  allow: readonly OriginPattern[],
): readonly OriginPattern[] {
  const layers = authority.kind === "limited" ? authority.layers : [];
  return layers.reduce(
    (left, layer) =>
      left.flatMap((one) =>
        isCovered(one, layer.allow) ? [one] : layer.allow.filter((other) => isCovered(other, [one])),
      ),
    allow,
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
export function hasCookie(
  patterns: readonly OriginPattern[],
  { domain, partitionKey }: CookiePlace,
): boolean {
  return (
    hasDomain(patterns, domain) &&
    (partitionKey === undefined || hasSite(patterns, partitionKey.topLevelSite))
  );
}

/**
 * Whether one of Chromium's storage keys, or an origin, is among the origins. `ORIGIN/^0SITE` is what ORIGIN stored
 * inside a page of SITE. Only the spelling that Chromium itself writes passes, so it cannot read another origin there.
 */
export function hasStorageKey(patterns: readonly OriginPattern[], key: string): boolean {
  const [address = "", ...attributes] = key.split("^");
  const origin = originIn(address);
  return (
    hasOrigin(patterns, address) &&
    PLAIN_ORIGIN.test(origin ?? "") &&
    (key === origin || key.startsWith(`${origin}/`)) &&
    attributes.every((attribute) => !attribute.startsWith("0") || hasSite(patterns, attribute.slice(1)))
  );
}

function hasSite(patterns: readonly OriginPattern[], site: string): boolean {
  return URL.canParse(site) && hasDomain(patterns, `.${new URL(site).hostname}`);
}

function hasDomain(patterns: readonly OriginPattern[], domain: string): boolean {
  const written = `http://${domain.replace(/^\./, "")}/`;
  if (/[\s/\\?#@]/.test(domain) || !URL.canParse(written)) return false;
  const name = new URL(written).hostname;
  return patterns.some(
    ({ host, wildcard }) =>
      (wildcard ? name.endsWith(`.${host}`) : name === host) ||
      (domain.startsWith(".") && `.${host}`.endsWith(`.${name}`)),
  );
}

export function outsideTheLane(what: string | undefined): LaneproofError {
  return new LaneproofError(
    "ORIGIN_DENIED",
    `This lane may not visit ${what ?? "that origin"}, nor use its cookies or storage. Do not look for another way there: ask the operator to allow it.`,
  );
}
