/** The domains whose events and results carry headers or cookies. */
const CARRIES_COOKIES = /^(Network|Fetch|Audits|CacheStorage|BackgroundService)\./;
const COOKIE_HEADER = /^(set-)?cookie2?$/i;
const COOKIE_LISTS: ReadonlySet<string> = new Set(["associatedCookies", "blockedCookies", "exemptedCookies"]);
const RAW_TEXT: ReadonlySet<string> = new Set([
  "headersText",
  "requestHeadersText",
  "rawCookieLine",
  "cookieLine",
]);

/** A copy of a message about `method`, without the headers and fields in which CDP gives out cookie values. */
export function withoutCookieValues(method: string, message: unknown): unknown {
  return CARRIES_COOKIES.test(method) ? strip(message) : message;
}

function strip(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((entry) => !isCookieHeader(entry)).map(strip);
  if (typeof value !== "object" || value === null) return value;
  const kept = Object.entries(value).filter(([key]) => !COOKIE_HEADER.test(key) && !RAW_TEXT.has(key));
  return Object.fromEntries(kept.map(([key, inner]) => [key, COOKIE_LISTS.has(key) ? [] : strip(inner)]));
}

function isCookieHeader(entry: unknown): boolean {
  return (
    typeof entry === "object" && entry !== null && "name" in entry && COOKIE_HEADER.test(String(entry.name))
  );
}
