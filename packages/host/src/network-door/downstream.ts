import type { IncomingMessage, ServerResponse } from "node:http";
import type { IncomingHttpHeaders, ServerHttp2Stream, ServerStreamResponseOptions } from "node:http2";
import type { Duplex, Readable, Writable } from "node:stream";
import { type HeaderLines, isLength, linesOfRaw, linesOfRecord, recordOf } from "../http/headers.ts";
import { usualCase } from "../http/usual-case.ts";
import { ignore, LightAbortController, type Signal } from "../runtime/signals.ts";
import { failHttp1, failHttp2 } from "./network-error.ts";
import { fitsNode, forHttp2, lastAnswerOn } from "./odd-answers.ts";
import { headOf } from "./http1/writing.ts";
import type { AnswerHead } from "./connection/server-connection.ts";

/** The browser's side of one request, over HTTP/1.1 or HTTP/2. */
export interface Downstream {
  readonly method: string;
  /** A path, or outside a tunnel a whole URL. */
  readonly target: string;
  /** `:authority`, which only HTTP/2 has. */
  readonly authority: string | undefined;
  /** The origin of the CONNECT tunnel that it came through. */
  readonly tunnel: URL | undefined;
  readonly headers: HeaderLines;
  readonly body: Readable | undefined;
  /** The connection itself, if the browser asks to upgrade it. */
  readonly socket: Duplex | undefined;
  readonly abandoned: Signal;
  /** If its HTTP/2 session may have died silently: resolves once a ping shows that it is alive. */
  reachable?(): Promise<void> | undefined;
  earlyHints(headers: HeaderLines): void;
  /** Sends the status and headers at once, and returns the stream for the body. */
  respond(head: AnswerHead): Writable;
  /** Aborts the response. Never call it before `respond`: Chromium would then retry the request. */
  breakOff(): void;
  /** In place of `respond`: gives the browser a network error. */
  fail(): void;
}

/** Node would add a Date. Its types lack the option. */
const AS_SENT = { sendDate: false } as ServerStreamResponseOptions;
/** A page heeds only the first. Nothing else would slow a server that sends them without end. */
const MOST_EARLY_HINTS = 8;
const GAVE_UP = new Error("the browser stopped waiting");

export function http1Downstream(
  request: IncomingMessage,
  response: ServerResponse,
  tunnel: URL | undefined,
  spoken: (protocol: AnswerHead["protocol"]) => void,
): Downstream {
  const abandoned = new LightAbortController();
  let last: Writable | undefined;
  request.on("error", ignore);
  response
    .on("error", ignore)
    .on("close", () => (last?.writableEnded ?? response.writableFinished) || abandoned.abort(GAVE_UP));
  const hasBody = "transfer-encoding" in request.headers || Number(request.headers["content-length"]) > 0;
  return {
    ...http1Head(request, tunnel),
    body: hasBody ? request : undefined,
    socket: undefined,
    abandoned,
    // Chromium heeds early hints only over HTTP/2.
    earlyHints: ignore,
    respond: (head) => {
      spoken(head.protocol);
      if (!fitsNode(head)) return (last = lastAnswerOn(request.socket, request.method, head));
      // After a Content-Length, Node 20 re-encodes a Content-Disposition and spoils a non-ASCII file name.
      const lines = head.headers.toSorted((a, b) => Number(isLength(a)) - Number(isLength(b)));
      response.sendDate = false;
      response.writeHead(head.status, head.statusText, lines.flat());
      // Unlike flushHeaders(), this writes the head as Latin-1.
      response.write(Buffer.alloc(0));
      return response;
    },
    // The headers must be flushed first: Chromium retries a request whose connection closes with no response.
    // Once the answer has ended, the connection may carry another request.
    breakOff: () => (response.writableEnded ? undefined : request.socket.destroySoon()),
    fail: () => failHttp1(request.socket),
  };
}

export function upgradeDownstream(
  request: IncomingMessage,
  socket: Duplex,
  tunnel: URL | undefined,
): Downstream {
  const abandoned = new LightAbortController();
  const hangUp = (): void => void socket.destroy();
  socket.on("end", hangUp).on("close", () => abandoned.abort(GAVE_UP));
  return {
    ...http1Head(request, tunnel),
    body: undefined,
    socket,
    abandoned,
    earlyHints: ignore,
    respond: (head) => {
      if (head.status !== 101) return lastAnswerOn(socket, request.method, head);
      socket.off("end", hangUp);
      const upgrade: HeaderLines = [
        ["Connection", "Upgrade"],
        ["Upgrade", "websocket"],
      ];
      socket.write(headOf(`HTTP/1.1 101 ${head.statusText}`, [...upgrade, ...head.headers]));
      return socket;
    },
    breakOff: hangUp,
    fail: hangUp,
  };
}

export function http2Downstream(
  stream: ServerHttp2Stream,
  headers: IncomingHttpHeaders,
  tunnel: URL,
  reachable: () => Promise<void> | undefined,
  spoken: (protocol: AnswerHead["protocol"]) => void,
): Downstream {
  const abandoned = new LightAbortController();
  let hinted = 0;
  stream.on("error", ignore).on("aborted", () => abandoned.abort(GAVE_UP));
  // Node ends the writable side of a HEAD stream at once, and then never calls it aborted.
  stream.on("close", () => (stream.headersSent && !stream.rstCode) || abandoned.abort(GAVE_UP));
  return {
    method: headers[":method"] ?? "",
    target: headers[":path"] ?? "",
    authority: headers[":authority"],
    tunnel,
    headers: linesOfRecord(headers).map(([name, value]) => [usualCase(name), value]),
    body: stream.endAfterHeaders ? undefined : stream,
    socket: undefined,
    abandoned,
    reachable,
    earlyHints: (hints) => {
      if (++hinted > MOST_EARLY_HINTS) return;
      try {
        stream.additionalHeaders({ ...recordOf(forHttp2(hints)), ":status": 103 });
      } catch {
        // A hint is optional, and the stream may be gone.
      }
    },
    respond: ({ status, headers: lines, protocol }) => {
      spoken(protocol);
      // Node's HTTP/2 sends no status above 599.
      stream.respond({ ...recordOf(forHttp2(lines)), ":status": Math.min(status, 599) }, AS_SENT);
      return stream;
    },
    // Once what was written has been sent. close() would not do: it may end the body as if it were complete.
    breakOff: () => {
      const reset = (): void =>
        void setImmediate(() => stream.destroy(new Error("the answer was broken off")));
      if (stream.writable && stream.writableLength > 0) stream.write(Buffer.alloc(0), reset);
      else reset();
    },
    fail: () => failHttp2(stream),
  };
}

function http1Head(
  request: IncomingMessage,
  tunnel: URL | undefined,
): Pick<Downstream, "method" | "target" | "authority" | "tunnel" | "headers"> {
  const { method = "", url: target = "", rawHeaders } = request;
  return { method, target, authority: undefined, tunnel, headers: linesOfRaw(rawHeaders) };
}
