import { LaneproofError } from "@laneproof/core";
import type { Caller } from "./caller.ts";
import type { HeaderRecord } from "./headers.ts";

export interface Target {
  /** An `http` or `https` origin, for a WebSocket too. */
  readonly origin: URL;
  /** With the query, byte for byte as the browser wrote it. */
  readonly path: string;
  /** For a WebSocket, a `ws` or `wss` URL. */
  readonly url: URL;
}

/** The origin of `host[:port]`, or `undefined` if there is anything more or less in it. */
export function parseAuthority(protocol: string, authority: string): URL | undefined {
  const text = `${protocol}//${authority}`;
  return /^[^\s/\\?#@]+$/.test(authority) && URL.canParse(text) ? new URL(text) : undefined;
}

/** Where a request is going. Every place that names its origin must name the same one. */
export function parseTarget(caller: Caller, headers: HeaderRecord): Target {
  const [, authority = "", rest] = /^http:\/\/([^/]*)(\/.*)?$/i.exec(caller.target) ?? [];
  const origin = caller.tunnel ?? parseAuthority("http:", authority);
  const path = caller.tunnel === undefined ? (rest ?? "/") : caller.target;
  if (origin === undefined || !/^\/[!-\u00ff]*$/.test(path) || path.includes("#")) {
    throw new LaneproofError(
      "INVALID",
      "This port is a lane's proxy, and takes only a browser's proxy requests.",
    );
  }
  if (
    caller.socket !== undefined &&
    (caller.method !== "GET" || !/^websocket$/i.test(String(headers.upgrade)))
  ) {
    throw new LaneproofError(
      "INVALID",
      "A connection can be upgraded only to a WebSocket. Nothing was sent.",
    );
  }
  const named = [caller.authority ?? [], headers.host ?? []].flat();
  if (
    named.length === 0 ||
    named.some((host) => parseAuthority(origin.protocol, host)?.host !== origin.host)
  ) {
    const message = `A request to ${origin.origin} must name that host in its Host header. Nothing was sent.`;
    throw new LaneproofError("ORIGIN_DENIED", message);
  }
  const base = caller.socket === undefined ? origin.origin : origin.origin.replace(/^http/, "ws");
  return { origin, path, url: new URL(base + path) };
}
