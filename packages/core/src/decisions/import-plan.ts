import type { StorageState } from "../lane/storage-state.ts";
import type { Origin, OriginPattern } from "../request/origin.ts";
import { hasCookie, hasOrigin, originIn } from "./visitable.ts";

/** A cookie as CDP takes it. */
export interface ImportedCookie {
  readonly name: string;
  readonly value: string;
  readonly domain: string;
  readonly path: string;
  readonly expires: number | undefined;
  readonly httpOnly: boolean;
  readonly secure: boolean;
  readonly sameSite: "Strict" | "Lax" | "None" | undefined;
  readonly partitionKey: { topLevelSite: string; hasCrossSiteAncestor: boolean } | undefined;
}

/** A part of a storageState that does not go into the slot. It never has a value. */
export interface LeftOut {
  /** The file's field: `cookies`, `localStorage`, `indexedDB` or any other. */
  readonly what: string;
  /** The cookies' domain, or the origin. Undefined for a field at the top of the file. */
  readonly where: string | undefined;
  readonly why: keyof typeof REASONS;
  readonly count: number;
  /** The names of cookies. */
  readonly names?: string[];
}

export interface ImportPlan {
  readonly cookies: readonly ImportedCookie[];
  readonly storage: ReadonlyMap<Origin, ReadonlyMap<string, string>>;
  readonly leftOut: readonly LeftOut[];
}

const REASONS = {
  outside: "outside the slot's origins",
  expired: "expired",
  rejected: "rejected by the browser",
  unsupported: 'not imported; if the login needs it, use "laneproof slots login"',
};

const MOST_NAME_LENGTH = 100;

/** Sorts a storageState into what belongs to a slot with these origins, and the rest. */
export function planImport(state: StorageState, bound: readonly OriginPattern[], nowMs: number): ImportPlan {
  const { cookies: written = [], origins = [], ...otherFields } = state;
  const all = written.map(cookieOf);
  const own = new Set(all.filter((cookie) => hasCookie(bound, cookie)));
  const isExpired = ({ expires = Infinity }: ImportedCookie): boolean => expires * 1000 <= nowMs;
  const leftOut = [
    ...cookiesLeftOut(
      all.filter((cookie) => !own.has(cookie)),
      "outside",
    ),
    ...cookiesLeftOut([...own].filter(isExpired), "expired"),
  ];
  const storage = new Map<Origin, Map<string, string>>();
  for (const { origin: address, localStorage = [], ...others } of origins) {
    const origin = originIn(address);
    const where = (origin ?? "an origin that is not on the web").slice(0, 300);
    if (origin === undefined || !hasOrigin(bound, origin)) {
      leftOut.push(...fieldsLeftOut({ localStorage, ...others }, where, "outside"));
      continue;
    }
    leftOut.push(...fieldsLeftOut(others, where, "unsupported"));
    const items = storage.get(origin) ?? new Map<string, string>();
    for (const { name, value } of localStorage) items.set(name, value);
    if (items.size > 0) storage.set(origin, items);
  }
  leftOut.push(...fieldsLeftOut(otherFields, undefined, "unsupported"));
  // Of a cookie that the file has twice, the browser keeps the last.
  const cookies = new Map([...own].filter((one) => !isExpired(one)).map((one) => [cookieKey(one), one]));
  return { cookies: [...cookies.values()], storage, leftOut };
}

/** What makes two cookies the same one to a browser. */
export function cookieKey({
  name,
  domain,
  path,
  partitionKey,
}: Pick<ImportedCookie, "name" | "domain" | "path"> & Partial<Pick<ImportedCookie, "partitionKey">>): string {
  return JSON.stringify([name, domain, path, partitionKey?.topLevelSite, partitionKey?.hasCrossSiteAncestor]);
}

export function cookiesLeftOut(cookies: readonly ImportedCookie[], why: LeftOut["why"]): LeftOut[] {
  const byDomain = new Map<string, string[]>();
  for (const { name, domain } of cookies) {
    const names = byDomain.get(domain) ?? [];
    names.push(name.slice(0, MOST_NAME_LENGTH));
    byDomain.set(domain, names);
  }
  return [...byDomain].map(([domain, names]) => ({
    what: "cookies",
    where: domain.slice(0, 300),
    why,
    count: names.length,
    names,
  }));
}

export function describeLeftOut({ what, where, why, count, names }: LeftOut): string {
  const some = names && `: ${names.slice(0, 5).join(", ")}${count > 5 ? ", …" : ""}`;
  return `${what}${where === undefined ? "" : ` of ${where}`} (${count}${some ?? ""}), ${REASONS[why]}`;
}

function fieldsLeftOut(fields: object, where: string | undefined, why: LeftOut["why"]): LeftOut[] {
  return Object.entries(fields)
    .map(([what, value]) => ({
      what: what.slice(0, MOST_NAME_LENGTH),
      where,
      why,
      count: Array.isArray(value) ? value.length : 1,
    }))
    .filter(({ count }) => count > 0);
}

function cookieOf(written: NonNullable<StorageState["cookies"]>[number]): ImportedCookie {
  const { name, value, domain, path = "/", expires = -1, httpOnly = false, secure = false } = written;
  const { sameSite, partitionKey, _crHasCrossSiteAncestor: hasCrossSiteAncestor = true } = written;
  return {
    name,
    value,
    domain: domain.toLowerCase(),
    path,
    expires: expires === -1 ? undefined : expires,
    httpOnly,
    secure,
    // Playwright's Firefox and WebKit write "None" for a cookie with no SameSite, and Chromium rejects that unless it is Secure.
    sameSite: sameSite === "None" && !secure ? undefined : sameSite,
    partitionKey: partitionKey ? { topLevelSite: partitionKey, hasCrossSiteAncestor } : undefined,
  };
}
