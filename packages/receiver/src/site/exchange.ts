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
import { type Answer, badGateway, type Upstream } from "./upstream.ts";

export type Incoming = IncomingMessage | Http2ServerRequest;
export type Outgoing = ServerResponse | Http2ServerResponse;

type Progress = { kind: "forwarded" } | { kind: "applied"; status: number };

/** The parts of one site that a request passes through. */
export interface SiteParts {
  readonly name: string;
  readonly origin: string;
  readonly port: Port;
  readonly routes: Routes;
  readonly journal: Journal;
  readonly holds: Holds;
  readonly upstream: Upstream | undefined;
  /** Aborts when the receiver closes. */
  readonly closed: AbortSignal;
}

/** Takes one request through its stages: request, forwarded (to an upstream), applied, then answered, cut or abandoned. */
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

  const body = await buffer(incoming);
  if (!(await passes("before-apply"))) return;
  const note = (progress: Progress): void => void site.journal.append(site.name, { ...progress, ...stage });
  const answer = await apply(site, incoming, body, left.signal, note);
  if ((await passes("before-answer")) && end({ kind: "answered", status: answer.status })) {
    await send(answer, outgoing as ServerResponse);
  } else {
    answer.body?.destroy();
  }
}

/** Only its answer shows that an upstream has dealt with a request. One that gives none may or may not have. */
async function apply(
  { origin, routes, upstream }: SiteParts,
  incoming: Incoming,
  body: Buffer,
  left: AbortSignal,
  note: (progress: Progress) => void,
): Promise<Answer> {
  const { method = "GET", url = "/" } = incoming;
  let answer: Answer;
  if (!upstream || routes.find(method, URL.parse(origin + url)?.pathname ?? url)) {
    answer = answerOf(await routes.apply(toRequest(origin, incoming, body, left)));
  } else {
    try {
      answer = await upstream.forward(incoming, body, () => note({ kind: "forwarded" }));
    } catch (error) {
      return badGateway(error);
    }
  }
  note({ kind: "applied", status: answer.status });
  return answer;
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

function answerOf({ status, headers, body }: Response): Answer {
  return {
    status,
    headers: { ...Object.fromEntries(headers), "set-cookie": headers.getSetCookie() },
    // A stream may break while a hold keeps it unread. `send` then finds it broken.
    body: body ? Readable.fromWeb(body).on("error", () => {}) : undefined,
  };
}

async function send({ status, headers, body }: Answer, outgoing: ServerResponse): Promise<void> {
  outgoing.writeHead(status, headers);
  if (!body) return void outgoing.end();
  // A stream may stay silent for long, and its client waits for the headers.
  outgoing.flushHeaders();
  await pipeline(body, outgoing);
}
