import type { PageRead, PageReader } from "../http/request.ts";
import { usualCase } from "../http/usual-case.ts";
import type { UpstreamOptions } from "./route.ts";
import { Upstream } from "./upstream.ts";

const MOST_BODY_BYTES = 2 * 1024 * 1024;

/** Sends the host's own GET requests, which no page, service worker, cache or CDP client can interfere with. */
export function pageReader(options: UpstreamOptions): PageReader {
  let upstream: Upstream | undefined;
  return {
    read: (page) => readPage((upstream ??= new Upstream(options)), page),
    close: () => upstream?.close(),
  };
}

async function readPage(
  upstream: Upstream,
  { url, mayBePrivate, headers, signal, leaving }: PageRead,
): ReturnType<PageReader["read"]> {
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
      headers: Object.entries(sent).flatMap(([name, value]) =>
        value ? [[usualCase(name), value] as const] : [],
      ),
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
