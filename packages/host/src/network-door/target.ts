import { LaneproofError } from "@laneproof/core";
import type { HeaderRecord } from "../http/headers.ts";
import type { Downstream } from "./downstream.ts";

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

/** Where a request is going. Its tunnel or URL, `:authority` and Host header must all name the same origin. */
export function parseTarget(downstream: Downstream, headers: HeaderRecord): Target {
  const [, authority = "", rest] = /^http:\/\/([^/]*)(\/.*)?$/i.exec(downstream.target) ?? [];
  const origin = downstream.tunnel ?? parseAuthority("http:", authority);
  const path = downstream.tunnel === undefined ? (rest ?? "/") : downstream.target;
  if (origin === undefined || !/^\/[!-\u00ff]*$/.test(path) || path.includes("#")) {
    throw new LaneproofError(
      "INVALID",
      "This port is a lane's proxy, and takes only a browser's proxy requests.",
    );
  }
  if (
    downstream.socket !== undefined &&
    (downstream.method !== "GET" || !/^websocket$/i.test(String(headers.upgrade)))
  ) {
    throw new LaneproofError(
      "INVALID",
      "A connection can be upgraded only to a WebSocket. Nothing was sent.",
    );
  }
  const named = [downstream.authority ?? [], headers.host ?? []].flat();
  if (
    named.length === 0 ||
    named.some((host) => parseAuthority(origin.protocol, host)?.host !== origin.host)
  ) {
    const message = `A request to ${origin.origin} must name that host in its Host header. Nothing was sent.`;
    throw new LaneproofError("ORIGIN_DENIED", message);
  }
  const base = downstream.socket === undefined ? origin.origin : origin.origin.replace(/^http/, "ws");
  return { origin, path, url: new URL(base + path) };
}
