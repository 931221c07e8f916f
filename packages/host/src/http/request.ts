import type { Readable } from "node:stream";
import type { LaneproofError, LargeBody, Message, Outgoing } from "@laneproof/core";
import type { Signal } from "../runtime/signals.ts";

/** A request that has reached the network door. Nothing of it has left, not even a DNS lookup. */
export interface DoorRequest extends Outgoing {
  /** Lower-case names, without pseudo-headers. */
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  /** Looks like Chromium's own traffic, not a page's. Read from headers: fit for tidying a log, never for a decision. */
  readonly background: boolean;
  /** Aborts when the browser stops waiting for the answer. */
  readonly abandoned: Signal;
  /**
   * Reads the body, if it is no longer than `limit` bytes. A longer one gives `undefined`, and is still
   * sent whole. Rejects if the browser gives up before the body ends.
   */
  body(limit: number): Promise<Buffer | undefined>;
  /** Reads the rest of a longer body into a file in `folder`. `count` is told of each chunk, and may throw. */
  largeBody(folder: string, count: (bytes: number) => void): Promise<LargeBody>;
}

/** How an admitted request ended. */
export type Outcome =
  /** The response headers arrived. `heard` is false if the browser had stopped waiting by then. A redirect has a `location`. */
  | {
      readonly kind: "answered";
      readonly status: number;
      readonly heard: boolean;
      readonly location?: string;
    }
  /** Certain: no byte of the request was written to any connection, or the server stated that it did nothing with it. */
  | { readonly kind: "not-sent"; readonly reason: string }
  /** Some of it may have left, and no answer will come. */
  | { readonly kind: "lost"; readonly reason: string };

/** What became of a response body: the browser got all of it, the server or the door aborted it, or the browser did. */
export type Delivery = "whole" | "cut" | "left";

/** Judges what a page sends over one WebSocket. */
export interface MessageGate {
  /** Rejects to refuse. It calls `held` if the message waits for an approver. */
  admit(message: Message, closed: Signal, held: () => void): Promise<Permit>;
}

/** Permission to send one request, once. */
export interface Permit {
  /** An effect is never sent twice, and the door keeps listening for its answer after the browser gives up. */
  readonly kind: "read" | "effect";
  /** False if only a wildcard or the open web matched: then the name must resolve to public addresses alone. */
  readonly mayBePrivate: boolean;
  /**
   * Called synchronously just before the first byte is written. Throwing stops the request. A read that meets a dead
   * connection is retried, and calls this again.
   */
  leaving(): void;
  /** Why it may not go on, if the rules have changed since. A read or a WebSocket is then ended. */
  objection?(): Error | undefined;
  /** Why its lane may send nothing now. An open WebSocket asks before it passes each chunk on. */
  stopped?(): Error | undefined;
  /** Called exactly once. The browser gets its answer only after this resolves. It must not reject. */
  ended(outcome: Outcome): Promise<void>;
  /** Called once after an `answered` outcome. */
  delivered?(delivery: Delivery): void;
  /** If the browser aborts, a body that completes this soon after the response headers is still `whole`. */
  readonly graceMs?: number | undefined;
  /** Replaces the door's error with the one to show the page. */
  explain?(failure: LaneproofError): LaneproofError;
  /** A read that fetches the outcome of an effect, such as a redirect after an order. */
  readonly followsEffect?: boolean;
  /** The query to send, in place of the request's own. */
  readonly search?: string | undefined;
  /** For a WebSocket whose messages must each be judged. */
  readonly messages?: MessageGate | undefined;
  /** Called once, when nothing but a connection is still needed. Rejecting stops the request. */
  rewrite?(): Promise<Rewrite>;
}

/** Header lines in their order and spelling. Values are Latin-1, so every byte survives. */
export type HeaderLines = readonly (readonly [name: string, value: string])[];

export interface ServerAnswer {
  readonly status: number;
  readonly statusText: string;
  readonly headers: HeaderLines;
  readonly body?: Readable;
}

/** Puts secrets into a request, and keeps them out of its answer. Nothing on the browser's side of it has their values. */
export interface Rewrite {
  /** The body to send, in place of the request's own. */
  readonly body: Buffer | undefined;
  headers(lines: HeaderLines): HeaderLines;
  /** Throws to withhold the answer. */
  answer<Answer extends ServerAnswer>(answer: Answer): Answer;
}

export interface PageRead {
  readonly url: URL;
  readonly mayBePrivate: boolean;
  /** The credential headers, such as Cookie. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly signal: AbortSignal;
  /** Throwing stops the request. */
  readonly leaving: () => void;
}

/** Makes the host's own GET requests, over connections of its own. */
export interface PageReader {
  /** Gives nothing for an answer that is too long or compressed. */
  read(page: PageRead): Promise<{ status: number; contentType: string; body: string } | undefined>;
  close(): void;
}

/** A door's proxy address and credentials. Any local user can reach the port, but only the browser gets the password. */
export interface ProxyAccess {
  readonly proxyServer: string;
  readonly username: string;
  readonly password: string;
}
