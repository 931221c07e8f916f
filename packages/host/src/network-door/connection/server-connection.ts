import type { Socket } from "node:net";
import type { Duplex, Readable } from "node:stream";
import type { HeaderLines } from "../../http/headers.ts";
import type { Signal } from "../../runtime/signals.ts";
import type { UpstreamProxy } from "./upstream-proxy.ts";

/**
 * A server may close an idle keep-alive connection just as a request is sent, and an effect would then be lost. Common idle
 * timeouts start at two seconds, so an effect may trust any connection that has been active within this time.
 */
export const FRESH_MS = 1000;

/** An open, verified connection on which nothing of any request has been written. */
export interface DialedSocket {
  readonly socket: Socket;
  readonly protocol: "http/1.1" | "h2";
  /** Set if the other end is a forward proxy, which takes absolute URLs. */
  readonly forwarder?: UpstreamProxy;
}

/** One request on its way to a server. */
export interface UpstreamRequest {
  readonly method: string;
  readonly path: string;
  readonly headers: HeaderLines;
  readonly body: Buffer | AsyncIterable<Buffer> | undefined;
  readonly upgrade: boolean;
  /** Whether it will be retried if this connection fails, so that the connection may give up on a silent server. */
  readonly repeatable?: boolean;
  /** A read may make do with a head that the server did not finish. */
  readonly isRead?: boolean;
  /** Aborts the request, and its response's body. */
  readonly signal: Signal;
  /** Called at most once, just before the first byte is written. Throwing stops the request. */
  leaving(): void;
  earlyHints(headers: HeaderLines): void;
}

export interface AnswerHead {
  readonly status: number;
  readonly statusText: string;
  readonly headers: HeaderLines;
  /** What the server spoke. The door's own answers have none. */
  readonly protocol?: "h2" | "http/1.1";
}

export type Answer = AnswerHead & { readonly protocol: "h2" | "http/1.1" } &
  /** A body that is cut short ends in an error. */
  (
    | { readonly kind: "response"; readonly body: Readable }
    | { readonly kind: "upgraded"; readonly socket: Duplex }
  );

/** The server answered, but not in a way that a browser takes. Another try would end the same. */
export class BadAnswer extends Error {}

/** The server wants the request again, on another stream or connection. It may have acted on it. */
export class AskAgain extends Error {}

/** The request was written, but the server has stated that it did nothing with it (RFC 9113, 8.7). */
export class NotProcessed extends AskAgain {}

/** One connection to a server. It never reconnects and never repeats a request. */
export interface ServerConnection {
  /** How many requests it can carry at once; 0 when it takes no more. */
  readonly capacity: number;
  /** Whether the server was heard from within `FRESH_MS`, or within the idle time that it promised. */
  readonly fresh: boolean;
  /** Pings the server, or closes the connection if its protocol has no ping. */
  confirm(): Promise<boolean>;
  /** Calls `done` once, when the request no longer counts against `capacity`. */
  send(request: UpstreamRequest, done: () => void): Promise<Answer>;
  close(): void;
}
