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
    const [ofEvent, ofRequest] = [hostSentIn(headers), hostSentIn((request as Fields | undefined)?.headers)];
    const named = [...hostsIn(request), ...hostsIn(response), ...hostsIn(redirectResponse), ...ofEvent];
    if (named.length === 0) return this.#ownRequests.has(requestId);
    const own = named.every((domain) => this.#isOwn({ domain }));
    // Only events with the headers as sent are ordered with the response's. A redirect reuses its request's id.
    if (ofEvent.length + ofRequest.length === 0) return own;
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
    return without(message, DOOR_PASSWORD, (key, value) => {
      if (key === "requestHeadersText") return undefined;
      if (key !== "associatedCookies") return value;
      return (value as { cookie: CookiePlace }[]).filter(({ cookie }) => this.#isOwn(cookie));
    });
  }
}

function hostsIn(part: unknown): string[] {
  const { url, headers } = (part ?? {}) as { url?: string; headers?: unknown };
  return url === undefined ? hostSentIn(headers) : [hostOf(url), ...hostSentIn(headers)];
}

function hostSentIn(headers: unknown): string[] {
  const { ":authority": authority, Host } = (headers ?? {}) as Record<string, string | undefined>;
  const sent = authority ?? Host;
  return sent === undefined ? [] : [hostOf(`http://${sent}`)];
}

function hostOf(address: string): string {
  return URL.parse(address)?.hostname ?? "";
}

const ANY_SECRET = new RegExp(`${COOKIE_HEADER.source}|${DOOR_PASSWORD.source}`, "i");

function withoutCookies(message: unknown): unknown {
  return without(message, ANY_SECRET, (key, value) =>
    RAW_TEXT.has(key) ? undefined : COOKIE_LISTS.has(key) ? [] : value,
  );
}

/**
 * The value without the headers that `dropped` matches, which CDP gives as fields or as entries of a list. The value is
 * left as it is, and only the parts that differ are copied.
 */
function without(
  value: unknown,
  dropped: RegExp,
  replace: (key: string, value: unknown) => unknown,
): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    const kept = value.filter((entry) => !dropped.test(String((entry as Fields | null)?.name)));
    return kept.map((entry) => without(entry, dropped, replace));
  }
  let copy: Record<string, unknown> | undefined;
  for (const key of Object.keys(value)) {
    const inner = (value as Fields)[key];
    // JSON has no field for `undefined`.
    const shown = dropped.test(key) ? undefined : without(replace(key, inner), dropped, replace);
    if (shown !== inner) (copy ??= { ...value })[key] = shown;
  }
  return copy ?? value;
}
