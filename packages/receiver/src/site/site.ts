import { createServer } from "node:http";
import { createSecureServer } from "node:http2";
import { createServer as createHttpsServer } from "node:https";
import type { Server } from "node:net";
import type { Authority } from "../network/authority.ts";
import { exchange, type Incoming, type Outgoing, type SiteParts } from "./exchange.ts";
import type { Listener } from "../network/listener.ts";
import { folderHandler, Routes, type Handler } from "./routes.ts";
import { Upstream, type UpstreamOptions } from "./upstream.ts";
import { WebSockets, type SocketHandler } from "./websockets.ts";

export interface SiteOptions extends UpstreamOptions {
  /** `https`, the default, offers HTTP/2 and HTTP/1.1. `http` is plain HTTP/1.1. */
  readonly scheme?: "https" | "http";
  /** `false` makes an `https` site offer HTTP/1.1 alone. */
  readonly http2?: boolean;
  /** The name in its URLs and certificate: `NAME.localhost` by default. It listens on loopback whatever this is. */
  readonly host?: string;
}

/** One origin on a port of its own. A path with no route goes to the upstream, or else answers with a small HTML page. */
export interface Site extends Listener {
  /** Such as `https://shop.localhost:40123`. */
  readonly origin: string;
  url(path?: string): string;
  /** The `wss:` or `ws:` URL of a path. */
  socketUrl(path?: string): string;
  /** `pattern` is `"/path"`, `"POST /path"` or `"/prefix/*"`. The newest matching route wins. */
  route(pattern: string, handler: Handler): void;
  /** Serves a fixed HTML page. */
  page(path: string, html: string): void;
  /** Serves a folder's files under `prefix`. */
  folder(prefix: string, folder: string | URL): void;
  /** Redirects, with 302 by default. */
  redirect(pattern: string, location: string, status?: 301 | 302 | 303 | 307 | 308): void;
  /** Handles the WebSockets of one path, in place of the echo. */
  websocket(path: string, handler: SocketHandler): void;
}

export async function openSite(
  base: Omit<SiteParts, "origin" | "routes" | "upstream">,
  authority: Authority,
  options: SiteOptions,
  upstreamUrl: URL | undefined,
): Promise<Site> {
  const { scheme = "https", http2 = true, host = `${base.name}.localhost` } = options;
  const { origin } = new URL(`${scheme}://${host}:${base.port.number}`);
  const routes = new Routes();
  const upstream = upstreamUrl && new Upstream(upstreamUrl, origin, options, base.closed);
  const parts: SiteParts = { ...base, origin, routes, upstream };
  const websockets = new WebSockets(parts);

  const identity = scheme === "https" ? await authority.issue(host.replaceAll(/^\[|\]$/g, "")) : undefined;
  const server = webServer(identity, http2);
  server.on("request", (incoming: Incoming, outgoing: Outgoing) => {
    // It fails when the client leaves in mid-body or a route's stream breaks. The journal shows how far it got.
    exchange(parts, incoming, outgoing).catch(() => outgoing.destroy());
  });
  server.on("upgrade", websockets.upgrade.bind(websockets));
  base.port.serve((socket) => server.emit("connection", socket));

  const url = (path = "/"): string => new URL(path, origin).href;
  return {
    name: base.name,
    host,
    port: base.port.number,
    origin,
    url,
    socketUrl: (path) => url(path).replace(/^http/, "ws"),
    route: (pattern, handler) => routes.add(pattern, handler),
    page: (path, html) =>
      routes.add(path, () => new Response(html, { headers: { "content-type": "text/html; charset=utf-8" } })),
    folder(prefix, folder) {
      const under = prefix.replace(/\/?$/, "/");
      routes.add(`${under}*`, folderHandler(under, folder));
    },
    redirect: (pattern, location, status = 302) =>
      routes.add(pattern, () => new Response(null, { status, headers: { location } })),
    websocket: (path, handler) => void websockets.handlers.set(path, handler),
  };
}

function webServer(identity: { key: string; cert: string } | undefined, http2: boolean): Server {
  // An idle connection is never closed, so that the only cuts are those that a test asked for.
  const keepAliveTimeout = 0;
  if (!identity) return createServer({ keepAliveTimeout });
  if (!http2) return createHttpsServer({ ...identity, keepAliveTimeout });
  return createSecureServer({ ...identity, allowHTTP1: true });
}
