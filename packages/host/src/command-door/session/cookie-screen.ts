import { type CookiePlace, ownsCookie } from "@laneproof/core";
import type { Seat } from "./seat.ts";

/** The domains whose events and results carry headers or cookies. */
const CARRIES_COOKIES = /^(Network|Fetch|Audits|CacheStorage|BackgroundService)\./;
const LISTS_COOKIES = /^(Network|Storage)\.get(All)?Cookies$/;
const COOKIE_HEADER = /^(set-)?cookie2?$/i;
const DOOR_PASSWORD = /^proxy-authorization$/i;
const COOKIE_LISTS: ReadonlySet<string> = new Set(["associatedCookies", "blockedCookies", "exemptedCookies"]);
const RAW_TEXT: ReadonlySet<string> = new Set([
  "headersText",
  "requestHeadersText",
  "rawCookieLine",
  "cookieLine",
]);
const MOST_REMEMBERED = 20_000;

type Fields = Readonly<Record<string, unknown>>;

/** Takes out of one client's messages the cookie values that it may not see, and the network door's password. */
export class CookieScreen {
  readonly #seat: Seat;
  /** The requests that went to one of the lane's own hosts. The event with a response's cookies has no URL. */
  readonly #ownRequests = new Set<unknown>();

  constructor(seat: Seat) {
    this.#seat = seat;
  }

  /** `message` is an event, or the reply to a command, of `method`. */
  screen(method: string, message: object): unknown {
    const { params, result } = message as { params?: Fields; result?: { cookies?: CookiePlace[] } };
    if (LISTS_COOKIES.test(method) && result?.cookies)
      return { ...message, result: { cookies: result.cookies.filter((cookie) => this.#isOwn(cookie)) } };
    if (!CARRIES_COOKIES.test(method)) return message;
    const shown = this.#seat.mayExportCookies() && params !== undefined && this.#isAboutOwnHost(params);
    return shown ? this.#withOwnCookies(message) : withoutCookies(message);
  }

  #isAboutOwnHost({ requestId, request, response, redirectResponse, headers }: Fields): boolean {
    const named = [request, response, redirectResponse, { headers }].flatMap(hostsIn);
    const asSent = [headers, (request as Fields | undefined)?.headers].flatMap((one) =>
      hostsIn({ headers: one }),
    );
    if (named.length === 0) return this.#ownRequests.has(requestId);
    const own = named.every((domain) => this.#isOwn({ domain }));
    // Only events with the headers as sent are ordered with the response's. A redirect reuses its request's id.
    if (asSent.length === 0) return own;
    this.#ownRequests.delete(requestId);
    if (own) this.#ownRequests.add(requestId);
    if (this.#ownRequests.size > MOST_REMEMBERED)
      this.#ownRequests.delete(this.#ownRequests.keys().next().value);
    return own;
  }

  #isOwn(cookie: CookiePlace): boolean {
    return ownsCookie(this.#seat.origins.data(), cookie);
  }

  #withOwnCookies(message: unknown): unknown {
    return copy(message, DOOR_PASSWORD, (key, value) => {
      if (key === "requestHeadersText") return undefined;
      if (key !== "associatedCookies") return value;
      return (value as { cookie: CookiePlace }[]).filter(({ cookie }) => this.#isOwn(cookie));
    });
  }
}

function hostsIn(part: unknown): string[] {
  const { url, headers } = (part ?? {}) as { url?: string; headers?: Record<string, string> };
  const sent = headers?.[":authority"] ?? headers?.Host;
  const addresses = [url ?? [], sent === undefined ? [] : `http://${sent}`].flat();
  return addresses.map((address) => (URL.canParse(address) ? new URL(address).hostname : ""));
}

const ANY_SECRET = new RegExp(`${COOKIE_HEADER.source}|${DOOR_PASSWORD.source}`, "i");

function withoutCookies(message: unknown): unknown {
  return copy(message, ANY_SECRET, (key, value) =>
    RAW_TEXT.has(key) ? undefined : COOKIE_LISTS.has(key) ? [] : value,
  );
}

/** A copy without the headers that `dropped` matches, which CDP gives as fields or as entries of a list. */
function copy(value: unknown, dropped: RegExp, replace: (key: string, value: unknown) => unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    const kept = value.filter((entry) => !dropped.test(String((entry as Fields | null)?.name)));
    return kept.map((entry) => copy(entry, dropped, replace));
  }
  const kept = Object.entries(value).filter(([key]) => !dropped.test(key));
  return Object.fromEntries(kept.map(([key, inner]) => [key, copy(replace(key, inner), dropped, replace)]));
}
