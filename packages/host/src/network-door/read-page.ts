import type { Upstream } from "./upstream.ts";

const MOST_BODY_BYTES = 2 * 1024 * 1024;

export interface PageRead {
  readonly url: URL;
  readonly mayBePrivate: boolean;
  /** Those that say who is asking. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly signal: AbortSignal;
  /** Throwing stops the request. */
  readonly leaving: () => void;
}

/**
 * The host asks a server itself, with a GET. No page, service worker, cache or CDP client is on the way.
 * Gives nothing for an answer that is too long or compressed.
 */
export async function readPage(
  upstream: Upstream,
  { url, mayBePrivate, headers, signal, leaving }: PageRead,
): Promise<{ status: number; contentType: string; body: string } | undefined> {
  const sent = {
    accept: "text/html, application/json, */*",
    ...headers,
    "accept-encoding": "identity",
    "cache-control": "no-cache",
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
  if (answer.kind !== "response") return undefined;
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of answer.body as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > MOST_BODY_BYTES) return undefined;
    chunks.push(chunk);
  }
  const header = (wanted: string): string =>
    answer.headers.find(([name]) => name.toLowerCase() === wanted)?.[1] ?? "";
  if (!["", "identity"].includes(header("content-encoding"))) return undefined;
  return {
    status: answer.status,
    contentType: header("content-type"),
    body: Buffer.concat(chunks).toString(),
  };
}
