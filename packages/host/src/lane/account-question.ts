import { type AccountCheck, type AccountFinding, judgeAccount } from "@laneproof/core";
import { type Cookie, cookiesFor, onPath } from "../browser/contexts/cookie-scope.ts";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { DoorRequest, PageReader } from "../http/request.ts";

/** The headers that identify the user to a server. Some sites tie a session to the User-Agent. */
interface Credentials {
  readonly cookie: string;
  readonly authorization?: string;
  readonly "user-agent"?: string;
}

/**
 * The credentials to check. On the check's own origin they are read from the effect itself, so that neither a second context
 * nor a rewritten header can act as somebody else. Otherwise each context of the lane must pass.
 */
export async function credentialsOf(
  browser: LaneBrowser,
  url: URL,
  effect?: DoorRequest,
): Promise<Credentials[]> {
  const jar = async (contextId: string): Promise<Cookie[]> =>
    (await cookiesFor(browser, contextId, [url]))
      .filter((cookie) => onPath(cookie, url))
      .toSorted((a, b) => b.path.length - a.path.length);
  const header = (name: string): string | undefined =>
    [effect?.headers[name] ?? []].flat().join("; ") || undefined;
  const agent = header("user-agent") ?? (await browser.root.send("Browser.getVersion")).userAgent;

  if (effect?.url.host === url.host && effect.url.protocol.replace("ws", "http") === url.protocol) {
    const forCheckOnly = (await jar(browser.mainContextId)).filter((cookie) => !onPath(cookie, effect.url));
    const cookie = [header("cookie") ?? [], forCheckOnly.map(pair)].flat().join("; ");
    return [{ cookie, authorization: header("authorization"), "user-agent": agent }];
  }
  const jars = await Promise.all([...browser.contextIds].map(jar));
  return [...new Set(jars.map((cookies) => cookies.map(pair).join("; ")))].map((cookie) => ({
    cookie,
    "user-agent": agent,
  }));
}

export async function askAccount(
  reader: PageReader,
  { url, shows, mayBePrivate }: AccountCheck & { mayBePrivate: boolean },
  credentials: Credentials,
  { signal, leaving }: { signal: AbortSignal; leaving: () => void },
): Promise<AccountFinding> {
  const page = await reader.read({ url, mayBePrivate, headers: { ...credentials }, signal, leaving });
  return page === undefined ? "unreadable" : judgeAccount(shows, page);
}

function pair({ name, value }: Cookie): string {
  return name === "" ? value : `${name}=${value}`;
}
