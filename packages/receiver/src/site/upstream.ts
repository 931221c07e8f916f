import { lookup } from "node:dns";
import { once } from "node:events";
import { type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { type RequestOptions, request as secureRequest } from "node:https";
import type { LookupFunction } from "node:net";
import { Readable } from "node:stream";

export interface UpstreamOptions {
  /** The origin of your own server, like `http://127.0.0.1:8000`. It gets every request that no route takes. */
  readonly upstream?: string | URL;
  /** The PEM certificate that signs an `https` upstream's. Default: those that Node trusts. */
  readonly upstreamCa?: string | Buffer;
  /** `true` passes `Host`, `Origin` and `Referer` on unchanged, for a server that knows the site as its public address. */
  readonly keepHost?: boolean;
}

/** The head of a response, and its body as it comes. */
export interface Answer {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Readable | undefined;
}

interface RequestHead {
  readonly method?: string;
  readonly url?: string;
  readonly headers: IncomingHttpHeaders;
}

/** They belong to one connection, and HTTP/2 forbids most. `Alt-Svc` would lead a browser around the receiver. */
const NOT_PASSED_ON = [
  "alt-svc",
  "connection",
  "expect",
  "http2-settings",
  "keep-alive",
  "proxy-connection",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
];
const URLS_IN_REQUEST = ["origin", "referer", "destination"];
const URLS_IN_ANSWER = ["location", "content-location", "refresh", "link", "access-control-allow-origin"];

/** Node leaves `*.localhost` to the system, which may not know it. */
const lookUpLocalhostToo: LookupFunction = (host, options, done) =>
  lookup(host.endsWith(".localhost") ? "localhost" : host, options, done);

/** Throws a `TypeError` for options that name no upstream to which a request could go. */
export function upstreamUrlOf({ upstream, upstreamCa, keepHost }: UpstreamOptions): URL | undefined {
  if (upstream === undefined) {
    if ((upstreamCa ?? keepHost) === undefined) return undefined;
    throw new TypeError('"upstreamCa" and "keepHost" are about an upstream. Add "upstream", or remove them.');
  }
  const url = URL.parse(String(upstream));
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url;
  throw new TypeError(
    '"upstream" must be an origin, with no path, query or password. Write it like "http://127.0.0.1:8000".',
  );
}

/** The user's own server behind a site. Bodies pass as they are, and the site's origin stands in for the server's in headers. */
export class Upstream {
  readonly #url: URL;
  readonly #site: URL;
  readonly #keepHost: boolean;
  readonly #connecting: Pick<RequestOptions, "agent" | "lookup" | "signal" | "ca" | "servername">;

  constructor(url: URL, siteOrigin: string, options: UpstreamOptions, closed: AbortSignal) {
    this.#url = url;
    this.#site = new URL(siteOrigin);
    this.#keepHost = options.keepHost ?? false;
    // Each request gets a connection of its own: on a reused one, a hang-up may have come before the request did.
    this.#connecting = {
      agent: false,
      lookup: lookUpLocalhostToo,
      signal: closed,
      ca: options.upstreamCa,
      // Else Node would check the certificate against the `Host` header.
      servername: /^\[|^[\d.]+$/.test(url.hostname) ? "" : url.hostname,
    };
  }

  /** Sends a request once, and never again. `onSent` is called at the moment from which the server may have it. */
  async forward(head: RequestHead, body: Buffer, onSent: () => void): Promise<Answer> {
    const secure = this.#url.protocol === "https:";
    const headers = this.#requestHeaders(head);
    if (body.length > 0) headers["content-length"] = String(body.length);
    const options = { ...this.#connecting, method: head.method, path: head.url, headers };
    const onward = (secure ? secureRequest : request)(this.#url, options);
    onward.once("socket", (socket) => socket.once(secure ? "secureConnect" : "connect", onSent));
    // An error after the answer has begun reaches its reader through the body.
    onward.on("error", () => {});
    const [answer] = (await once(onward.end(body), "response")) as [IncomingMessage];
    return this.answerOf(answer);
  }

  /** What to open a WebSocket with. Users load this file's types and have none for `ws`, so it must not name that. */
  handshakeFor(head: RequestHead): { url: URL; protocols: string[] | undefined; options: object } {
    const headers = Object.entries(this.#requestHeaders(head)).filter(([name]) => !isOfHandshake(name));
    const protocols = head.headers["sec-websocket-protocol"]?.split(",").map((name) => name.trim());
    return {
      url: this.#url,
      protocols,
      options: { ...this.#connecting, headers: Object.fromEntries(headers) },
    };
  }

  answerOf(answer: IncomingMessage): Answer {
    const headers = swapOrigin(endToEnd(answer.headers), URLS_IN_ANSWER, this.#url, this.#site);
    const cookies = headers["set-cookie"]?.map((cookie) => this.#forSite(cookie));
    return {
      status: answer.statusCode ?? 502,
      headers: { ...headers, ...(cookies && { "set-cookie": cookies }) },
      body: answer,
    };
  }

  /** Only the site's own origin is swapped, so a request from another origin still fails a CSRF check. */
  #requestHeaders({ headers }: RequestHead): IncomingHttpHeaders {
    const passed = endToEnd(headers);
    if (!this.#keepHost)
      return { ...swapOrigin(passed, URLS_IN_REQUEST, this.#site, this.#url), host: this.#url.host };
    const host = String(headers[":authority"] ?? headers.host ?? this.#site.host);
    return { ...passed, host, "x-forwarded-proto": this.#site.protocol.slice(0, -1) };
  }

  /** A browser would drop a cookie for the server's domain. Without the attribute, the cookie is the site's. */
  #forSite(cookie: string): string {
    if (this.#keepHost) return cookie;
    return cookie.replaceAll(/;\s*domain\s*=\s*\.?([^;]*)/gi, (attribute, domain: string) =>
      `.${this.#url.hostname}`.endsWith(`.${domain.trim().toLowerCase()}`) ? "" : attribute,
    );
  }
}

/** The headers that each side of a WebSocket handshake writes for itself. */
export function isOfHandshake(name: string): boolean {
  return name.startsWith("sec-websocket-");
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const dropped = [...NOT_PASSED_ON, ...(headers.connection?.toLowerCase().split(/\s*,\s*/) ?? [])];
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !name.startsWith(":") && !dropped.includes(name)),
  );
}

/** Swaps the origin where a URL begins, and not where one is quoted in another's query. */
function swapOrigin(headers: IncomingHttpHeaders, names: string[], from: URL, to: URL): IncomingHttpHeaders {
  const start = /(?<=^|<|^[\d.]+\s*[;,]\s*url\s*=\s*['"]?)(?:https?:)?\/\/[^/?#>'"\s]+/gi;
  const swapped = { ...headers };
  for (const name of names) {
    const value = headers[name];
    if (typeof value !== "string") continue;
    swapped[name] = value.replaceAll(start, (origin) =>
      URL.parse(origin, from.href)?.origin === from.origin ? to.origin : origin,
    );
  }
  return swapped;
}

/** What the client gets in place of an answer that never came. */
export function badGateway(error: unknown): Answer {
  const { code, message } = error as NodeJS.ErrnoException;
  const advice = /CERT|SIGNATURE/.test(code ?? "") ? ' Give the site its certificate as "upstreamCa".' : "";
  return {
    status: 502,
    headers: { "content-type": "text/plain; charset=utf-8", "cache-control": "no-store" },
    body: Readable.from([
      Buffer.from(`The receiver's upstream gave no answer (${code ?? message}).${advice}\n`),
    ]),
  };
}
