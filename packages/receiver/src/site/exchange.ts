import type { IncomingMessage, ServerResponse } from "node:http";
import type { Http2ServerRequest, Http2ServerResponse } from "node:http2";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { TLSSocket } from "node:tls";
import type { EntryOf, RequestLine } from "../journal/entries.ts";
import type { Holds, HoldStage } from "./holds.ts";
import type { Journal } from "../journal/journal.ts";
import type { Port } from "../network/port.ts";
import type { Routes } from "./routes.ts";

export type Incoming = IncomingMessage | Http2ServerRequest;
export type Outgoing = ServerResponse | Http2ServerResponse;

/** The parts of one site that a request passes through. */
export interface SiteParts {
  readonly name: string;
  readonly origin: string;
  readonly port: Port;
  readonly routes: Routes;
  readonly journal: Journal;
  readonly holds: Holds;
}

/** Takes one request through its stages: request, applied, then answered, cut or abandoned. */
export async function exchange(site: SiteParts, incoming: Incoming, outgoing: Outgoing): Promise<void> {
  const connection = site.port.connectionOf(incoming.socket);
  const entry = journalRequest(site, incoming, incoming.httpVersionMajor === 2 ? "h2" : "http/1.1");
  const stage = stageOf(entry);

  let ended = false;
  const end = (how: { kind: "cut" | "abandoned" } | { kind: "answered"; status: number }): boolean => {
    if (ended) return false;
    ended = true;
    site.journal.append(site.name, { ...how, ...stage });
    return true;
  };
  const passes = async (at: HoldStage): Promise<boolean> => {
    if ((await site.holds.pass(entry, at)) === "release") return true;
    end({ kind: "cut" });
    connection?.socket.destroy();
    return false;
  };
  const left = new AbortController();
  outgoing.once("close", () => {
    end({ kind: "abandoned" });
    left.abort();
  });

  const request = toRequest(site.origin, incoming, await buffer(incoming), left.signal);
  if (!(await passes("before-apply"))) return;
  const response = await site.routes.apply(request);
  site.journal.append(site.name, { kind: "applied", ...stage });
  if ((await passes("before-answer")) && end({ kind: "answered", status: response.status })) {
    await send(response, outgoing as ServerResponse);
  } else {
    await response.body?.cancel();
  }
}

export function journalRequest(
  site: SiteParts,
  incoming: Incoming,
  protocol: EntryOf<"request">["protocol"],
): EntryOf<"request"> {
  const [path = "", query = ""] = (incoming.url ?? "").split(/(\?.*)/s);
  const pairs = incoming.headers.cookie?.split(";") ?? [];
  return site.journal.append(site.name, {
    kind: "request",
    method: incoming.method ?? "",
    path,
    query,
    protocol,
    connection: site.port.connectionOf(incoming.socket)?.seq ?? 0,
    // A pair with no "=" is a value with no name.
    cookies: pairs.map((pair) => pair.slice(0, Math.max(0, pair.indexOf("="))).trim()),
    ...(incoming.socket instanceof TLSSocket && incoming.socket.isSessionReused() ? { resumed: true } : {}),
  });
}

export function stageOf({ seq, method, path, query }: EntryOf<"request">): RequestLine & { request: number } {
  return { method, path, query, request: seq };
}

export function toRequest(origin: string, incoming: Incoming, body?: Buffer, signal?: AbortSignal): Request {
  const headers = new Headers();
  for (const [name, value = []] of Object.entries(incoming.headers)) {
    if (!name.startsWith(":")) for (const each of [value].flat()) headers.append(name, each);
  }
  const { method = "GET", url = "/" } = incoming;
  const hasBody = body?.length && method !== "GET" && method !== "HEAD";
  return new Request(origin + url, { method, headers, signal, ...(hasBody ? { body } : {}) });
}

async function send(response: Response, outgoing: ServerResponse): Promise<void> {
  outgoing.writeHead(response.status, {
    ...Object.fromEntries(response.headers),
    "set-cookie": response.headers.getSetCookie(),
  });
  if (!response.body) return void outgoing.end();
  // A stream may stay silent for long, and its client waits for the headers.
  outgoing.flushHeaders();
  await pipeline(Readable.fromWeb(response.body), outgoing);
}
