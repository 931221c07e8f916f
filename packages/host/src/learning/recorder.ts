import {
  type Cause,
  LaneproofError,
  type Observation,
  type ParsedRequest,
  passesAsRead,
} from "@laneproof/core";
import type { Outcome, Permit } from "../http/request.ts";
import { setAwakeTimeout } from "../runtime/awake-clock.ts";
import { within } from "../runtime/deadline.ts";
import type { Signal } from "../runtime/signals.ts";
import type { Watched, WitnessQueue } from "./witness-queue.ts";

const STATIC_FILE = /\.(png|jpe?g|gif|webp|avif|svg|ico|css|m?js|map|woff2?|ttf|eot|wasm|mp[34]|webm)$/i;
/** How long a body may continue after its headers before it is taken for a stream, which has no end to wait for. */
const BODY_MS = 1000;
/** A server's pong shows only that it has read a WebSocket message. It acts on it afterwards. */
const MESSAGE_MS = 250;
/** A script may end right after its last click, whose request is then still on its way to the door. */
const ARRIVAL_MS = 300;
/** Whole requests are kept in memory. */
const MOST_OBSERVATIONS = 20_000;
const MOST_BYTES = 256 * 2 ** 20;

interface Entry extends Pick<Observation, "request" | "cause" | "at"> {
  readonly watched: Pick<Watched, "data">;
  outcome: Outcome | undefined;
}

/** Keeps each request that leaves a lane, with its cause, its answer and what the witness made of it. */
export class Recorder {
  /** Whether some requests came after it was full. */
  overflowed = false;
  /** How many input-caused writes their page aborted while they waited for the witness. */
  dropped = 0;
  readonly #witnessQueue: WitnessQueue | undefined;
  readonly #entries: Entry[] = [];
  readonly #underWay = new Set<Promise<void>>();
  #bytes = 0;

  constructor(witnessQueue: WitnessQueue | undefined) {
    this.#witnessQueue = witnessQueue;
  }

  /** What became of the first request. */
  get firstOutcome(): Outcome | undefined {
    return this.#entries[0]?.outcome;
  }

  passing(
    request: ParsedRequest,
    cause: Cause,
    abandoned: Signal,
    pass: () => Promise<Permit>,
  ): Promise<Permit> {
    const isRead = passesAsRead(request);
    const isFetch = isRead && request.purpose === "resource";
    if (isFetch && (request.method === "OPTIONS" || STATIC_FILE.test(request.url.pathname))) return pass();
    this.#bytes += request.bytes?.length ?? 0;
    this.overflowed ||= this.#entries.length >= MOST_OBSERVATIONS || this.#bytes > MOST_BYTES;
    if (this.overflowed) return pass();

    return new Promise((resolve, reject) => {
      const send = async (): Promise<void> => {
        if (abandoned.aborted) {
          if (!isRead && cause.by === "input") this.dropped++;
          entry.outcome = { kind: "not-sent", reason: "the page gave it up" };
          return reject(
            new LaneproofError("UPSTREAM_FAILED", "The page gave this request up. Nothing was sent."),
          );
        }
        const ended = new Promise<void>((end) => {
          pass().then(
            (permit) => resolve(followed(permit, entry, end)),
            (error: Error) => {
              entry.outcome = { kind: "not-sent", reason: error.message };
              reject(error);
              end();
            },
          );
        });
        if (!isRead) this.#underWay.add(ended);
        await ended;
        this.#underWay.delete(ended);
        if (request.socket && this.#witnessQueue) await pause(MESSAGE_MS);
      };
      const watched: Watched = {
        role: isFetch ? "fetch" : isRead ? "page" : "write",
        action: request.action.text,
        data: this.#witnessQueue ? "unclear" : "unwatched",
        send,
      };
      const entry: Entry = { request, cause, at: performance.now(), watched, outcome: undefined };
      this.#entries.push(entry);
      if (this.#witnessQueue) this.#witnessQueue.add(watched);
      else void send();
    });
  }

  /** Resolves once the requests so far have been answered and judged. A long poll never is, so it is not waited for. */
  async caughtUp(): Promise<void> {
    await pause(ARRIVAL_MS);
    await (this.#witnessQueue?.caughtUp() ?? within(2 * BODY_MS, Promise.all(this.#underWay)));
  }

  observations(): Observation[] {
    return this.#entries
      .filter(({ outcome }) => outcome?.kind !== "not-sent")
      .map(({ request, cause, at, outcome, watched: { data } }) => {
        const status = outcome?.kind === "answered" ? outcome.status : undefined;
        // A server may still be at work on a request whose answer was lost.
        return {
          request,
          cause,
          at,
          status,
          data: status === undefined && data === "unchanged" ? "unclear" : data,
        };
      });
  }
}

function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setAwakeTimeout(resolve, ms));
}

/** The same permit, which also notes its outcome and calls `end` when the server has finished. */
function followed(permit: Permit, entry: Entry, end: () => void): Permit {
  return {
    ...permit,
    ended(outcome) {
      entry.outcome = outcome;
      if (outcome.kind === "answered" && outcome.status !== 101) setAwakeTimeout(end, BODY_MS).unref();
      else end();
      return permit.ended(outcome);
    },
    delivered(delivery) {
      end();
      permit.delivered?.(delivery);
    },
  };
}
