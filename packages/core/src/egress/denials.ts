import { LaneproofError } from "../errors/error.ts";
import { isCovered, type Origin, type OriginPattern, partsOf } from "../request/origin.ts";
import { plainAddress } from "./addresses.ts";

/** One entry of `deny`. A short form stands for several patterns. */
export interface Denial {
  /** Its normal spelling. */
  readonly text: string;
  /** Their hosts are spelled by `plainHost`. */
  readonly patterns: readonly OriginPattern[];
}

/** The one spelling of a host that has several: without trailing dots, and an IPv4 address out of its IPv6 wrapping. */
export function plainHost(host: string): string {
  if (host.startsWith("[")) return plainAddress(host);
  let end = host.length;
  while (host[end - 1] === ".") end--;
  return host.slice(0, end);
}

export function denialOf(deny: readonly Denial[] | undefined, origin: Origin): Denial | undefined {
  return deny?.length ? denialOfAll(deny, partsOf(origin)) : undefined;
}

/** The entry that denies every origin of a pattern. */
export function denialOfAll(deny: readonly Denial[], pattern: OriginPattern): Denial | undefined {
  const plain = { ...pattern, host: plainHost(pattern.host) };
  return deny.find(({ patterns }) => isCovered(plain, patterns));
}

/** Whether a host is denied on any scheme or port. */
export function deniesHost(deny: readonly Denial[], name: string): boolean {
  const host = plainHost(name);
  return deny.some(({ patterns }) =>
    patterns.some((one) => isCovered({ ...one, host, wildcard: false }, [one])),
  );
}

export function denied(origin: Origin): LaneproofError {
  return new LaneproofError(
    "ORIGIN_DENIED",
    `${origin} is on this lane's deny list. Nothing was sent. Do not look for another way there: nobody can allow it in this lane.`,
  );
}
