import { type AccountCheck, type AccountFinding, judgeAccount } from "@laneproof/core";
import type { LaneBrowser } from "../lane/lane-browser.ts";
import type { DoorRequest } from "../network-door/gate.ts";
import type { Upstream } from "../network-door/upstream.ts";
import { type Cookie, cookiesFor, onPath } from "../slots/cookies.ts";

const MOST_BODY_BYTES = 2 * 1024 * 1024;

/** The headers by which a server knows who is asking. Some sites tie a session to the browser's name. */
export interface Credentials {
  readonly cookie: string;
  readonly authorization?: string;
  readonly "user-agent"?: string;
}

/**
 * Whose request this is. On the check's own origin that is read from the effect itself, so that neither a second
 * context nor a rewritten header can act as somebody else. Otherwise each context of the lane must pass.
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

/** The host asks the server itself. No page, service worker, cache or CDP client is on the way. */
export async function askAccount(
  upstream: Upstream,
  { url, shows, mayBePrivate }: AccountCheck & { mayBePrivate: boolean },
  credentials: Credentials,
  { signal, leaving }: { signal: AbortSignal; leaving: () => void },
): Promise<AccountFinding> {
  const sent: Record<string, string | undefined> = {
    accept: "text/html, application/json, */*",
    "accept-encoding": "identity",
    "cache-control": "no-cache",
    ...credentials,
  };
  const answer = await upstream.send(
    { origin: new URL(url.origin), mayBePrivate, upgrade: false },
    {
      method: "GET",
      path: url.pathname + url.search,
      headers: Object.entries(sent).flatMap(([name, value]) => (value ? [[name, value] as const] : [])),
      body: undefined,
      upgrade: false,
      signal,
      leaving,
      earlyHints: () => undefined,
    },
    "read",
  );
  if (answer.kind !== "response") return "unreadable";
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of answer.body as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > MOST_BODY_BYTES) return "unreadable";
    chunks.push(chunk);
  }
  const header = (wanted: string): string =>
    answer.headers.find(([name]) => name.toLowerCase() === wanted)?.[1] ?? "";
  if (!["", "identity"].includes(header("content-encoding"))) return "unreadable";
  const body = Buffer.concat(chunks).toString();
  return judgeAccount(shows, { status: answer.status, contentType: header("content-type"), body });
}

function pair({ name, value }: Cookie): string {
  return name === "" ? value : `${name}=${value}`;
}
