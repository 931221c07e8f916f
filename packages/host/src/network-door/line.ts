import type { Duplex, Readable } from "node:stream";
import type { HeaderLines } from "../http/headers.ts";
import type { Signal } from "../runtime/signals.ts";

/**
 * A server may close an idle connection just as a request sets out, and an effect would then be lost.
 * Common idle time-outs start at two seconds, so an effect trusts only a connection heard from since this.
 */
export const FRESH_MS = 1000;

/** One request on its way to a server. */
export interface Sending {
  readonly method: string;
  readonly path: string;
  readonly headers: HeaderLines;
  readonly body: Buffer | AsyncIterable<Buffer> | undefined;
  readonly upgrade: boolean;
  /** Whether it will be sent again if this line fails it, so that the line may give up on a silent server. */
  readonly repeatable?: boolean;
  /** Ends the request, and its answer's body. */
  readonly signal: Signal;
  /** Called at most once, just before the first byte is written. Throwing stops the request. */
  leaving(): void;
  earlyHints(headers: HeaderLines): void;
}

export interface AnswerHead {
  readonly status: number;
  readonly statusText: string;
  readonly headers: HeaderLines;
}

export type Answer =
  /** A body that is cut short ends in an error. */
  | (AnswerHead & { readonly kind: "response"; readonly body: Readable })
  | (AnswerHead & { readonly kind: "upgraded"; readonly socket: Duplex });

/** One connection to a server. It never reconnects and never repeats a request. */
export interface Line {
  /** How many requests it can carry at once; 0 when it takes no more. */
  readonly capacity: number;
  /** Whether the server was heard from within `FRESH_MS`. */
  readonly fresh: boolean;
  /** Finds out whether the server is still there, or closes the line if there is no way to ask. */
  confirm(): Promise<boolean>;
  /** Calls `done` once, when the request no longer takes up room. */
  send(sending: Sending, done: () => void): Promise<Answer>;
  close(): void;
}
