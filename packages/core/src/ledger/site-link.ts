import { isCredential } from "../request/masking.ts";
import { originOf } from "../request/origin.ts";
import { headerOf } from "../request/outgoing.ts";
import { type ParsedRequest, parseRequest } from "../request/parse.ts";
import { holdsToken } from "../request/path-tokens.ts";
import { commands, looksRandom, namesRecord, namesSelector, saysCommit } from "../request/vocabulary.ts";
import type { SiteLink } from "../schemas/effect.ts";
import type { FilledLookUp } from "./look-up.ts";

const MOST_ADDRESS_CHARACTERS = 1000;
const MOST_FIND_CHARACTERS = 200;

/**
 * Where a person can see whether an effect was applied: its look-up's page, else the page that sent it, else the origin.
 * Their own browser opens it, outside any lane, so it must be an address that only reads. `isRead` says whether the lane would
 * pass a GET of it as one.
 */
export function siteLinkOf(
  request: ParsedRequest,
  lookUp: FilledLookUp | undefined,
  isRead: (url: URL) => boolean,
): SiteLink | undefined {
  const candidates = [
    // A browser cannot send the headers that some look-ups need.
    ["look-up", lookUp?.headers.length === 0 ? lookUp.url : null],
    ["page", URL.parse(headerOf(request, "referer"))],
    ["origin", URL.parse(originOf(request.url) ?? "")],
  ] as const;
  for (const [shows, url] of candidates) {
    if (url === null || !onlyReads(url, request, shows === "look-up") || !isRead(url)) continue;
    const find = shows === "look-up" ? lookUp?.find?.slice(0, MOST_FIND_CHARACTERS) : undefined;
    return { url: `${url.origin}${url.pathname}${url.search}`, shows, find };
  }
  return undefined;
}

function onlyReads(url: URL, effect: ParsedRequest, byRule: boolean): boolean {
  if (!/^https?:$/.test(url.protocol) || url.href.length > MOST_ADDRESS_CHARACTERS) return false;
  const { method, mark, query } = parseRequest({ method: "GET", url, purpose: "navigation" });
  if (method !== "GET" || mark !== undefined || url.pathname.includes(";")) return false;
  if (holdsToken(url.pathname) || query.some(({ name }) => isCredential(name))) return false;

  // Many servers act on a query whatever the method.
  const repeats = effect.url.search === "" ? effect.sentAs === "GET" : url.search !== "" && !byRule;
  if (repeats && url.origin === effect.url.origin && url.pathname === effect.url.pathname) return false;
  if (byRule) return true;
  const acts = query.some(
    ({ name, value }) =>
      commands(name) ||
      (namesSelector(name) && saysCommit(value)) ||
      (looksRandom(value) && !namesRecord(name)),
  );
  return !acts && !url.pathname.split("/").some((segment) => commands(segment));
}
