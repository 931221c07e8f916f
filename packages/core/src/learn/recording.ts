import type { Cause } from "../ledger/cause.ts";
import type { ParsedRequest } from "../request/parse.ts";

/**
 * What the witness made of a request. It is `unclear` if the witness failed, or if a change may as well be another
 * request's, and `unwatched` with no witness.
 */
export type WitnessResult = "changed" | "unchanged" | "unclear" | "unwatched";

/** One request or WebSocket message that left while somebody showed an application to `learn`. */
export interface Observation {
  readonly request: ParsedRequest;
  readonly cause: Cause;
  /** When it reached the door. All times of a recording are by one clock. */
  readonly at: number;
  /** Nothing if no answer came. A message that the server has read has 101. */
  readonly status: number | undefined;
  readonly data: WitnessResult;
}

export interface TypedText {
  readonly text: string;
  readonly at: number;
}

/** It holds whole requests, secrets included, so it is never stored. */
export interface Recording {
  /** Where it began. Rules for this origin have only a path, so that they fit another installation too. */
  readonly url: URL;
  /** In the order in which they reached the door. */
  readonly observations: readonly Observation[];
  readonly typed: readonly TypedText[];
  /** When the person or the script said that looking was over, if they did. */
  readonly lookedUntil: number | undefined;
  readonly witnessed: boolean;
  /** How often the witness saw the data change while no request was out. */
  readonly drifts: number;
}

/** Whether a lane with no rules lets it pass as a read. */
export function passesAsRead({ methods, purpose, mark }: ParsedRequest): boolean {
  return (
    purpose !== "websocket" &&
    methods.every((method) => /^(GET|HEAD|OPTIONS)$/.test(method)) &&
    (mark === undefined || mark.kind === "search")
  );
}

export function opensSocket({ purpose, socket }: ParsedRequest): boolean {
  return purpose === "websocket" && socket === undefined;
}

/** A request that the server refused or lost shows nothing of what it does when it works. */
export function wasAccepted({ status }: Observation): boolean {
  return status !== undefined && status < 400;
}

export function wasRedirected({ status = 0 }: Observation): boolean {
  return status >= 300 && status < 400 && status !== 304;
}

/** Sent just by loading a page, or again and again while nobody does anything. */
export function wasUnprompted({ cause }: Observation): boolean {
  return cause.by === "page" && (cause.since === "nothing" || cause.periodic);
}

/** The words on the control that was clicked, or in which a key was pressed. */
export function labelOf({ cause }: Observation): string | undefined {
  return /^[^"]*(?<! on )"([^"]+)"/.exec(cause.text)?.[1];
}
