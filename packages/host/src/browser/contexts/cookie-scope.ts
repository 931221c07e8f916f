import type { Protocol } from "devtools-protocol";
import type { LaneBrowser } from "./lane-browser.ts";

export type Cookie = Protocol.Network.Cookie;

/** The cookies of one of a lane's contexts that may go to `url`'s host, on whatever path. */
export async function cookiesFor(
  browser: LaneBrowser,
  contextId: string,
  urls: readonly URL[],
): Promise<Cookie[]> {
  const { cookies } = await browser.root.send("Storage.getCookies", browser.scope(contextId));
  return cookies.filter((cookie) => urls.some((url) => belongsTo(cookie, url)));
}

export function onPath({ path }: Cookie, { pathname }: URL): boolean {
  return pathname === path || pathname.startsWith(path.endsWith("/") ? path : `${path}/`);
}

function belongsTo({ domain, secure, partitionKey }: Cookie, { hostname, protocol }: URL): boolean {
  const within = (parent: string): boolean => `.${hostname}`.endsWith(parent);
  // Chromium counts loopback as secure.
  if (secure && protocol !== "https:" && !within(".localhost") && hostname !== "127.0.0.1") return false;
  // A partitioned cookie is the site's own only where that site is the top-level one.
  if (partitionKey && !within(`.${partitionKey.topLevelSite.replace(/^\w+:\/\//, "")}`)) return false;
  return domain.startsWith(".") ? within(domain) : domain === hostname;
}
