import type { Readable } from "node:stream";
import { LaneproofError, type LargeBody } from "@laneproof/core";
import type { Signal } from "../runtime/signals.ts";
import { SpooledBody } from "./large-body.ts";

/** A request's body as it comes from the browser. What was read ahead for the gate is still sent. */
export class RequestBody {
  readonly #source: AsyncIterator<Buffer> | undefined;
  readonly #abandoned: Signal;
  readonly #ahead: Buffer[] = [];
  #aheadBytes = 0;
  #spooled: SpooledBody | undefined;
  #state: "open" | "whole" | "discarded";
  #reading: Promise<unknown> = Promise.resolve();

  constructor(source: Readable | undefined, abandoned: Signal) {
    this.#source = source?.[Symbol.asyncIterator]();
    this.#abandoned = abandoned;
    this.#state = source === undefined ? "whole" : "open";
  }

  /** The whole body, or `undefined` if it is longer than `limit`. */
  read(limit: number): Promise<Buffer | undefined> {
    const reading = this.#reading.then(async () => {
      while (this.#state !== "whole" && this.#aheadBytes <= limit) {
        const chunk = await this.#next();
        if (chunk === undefined) break;
        this.#ahead.push(chunk);
        this.#aheadBytes += chunk.length;
      }
      return this.#aheadBytes <= limit ? Buffer.concat(this.#ahead) : undefined;
    });
    this.#reading = reading;
    return reading;
  }

  /** Moves a body that `read` found too long, and all the rest of it, to a file. */
  async spool(
    folder: string,
    boundary: string | undefined,
    count: (bytes: number) => void,
  ): Promise<LargeBody> {
    const spooled = (this.#spooled = await SpooledBody.open(folder, boundary).catch(noRoom));
    for (
      let chunk: Buffer | undefined = Buffer.concat(this.#ahead.splice(0));
      chunk;
      chunk = await this.#next()
    ) {
      count(chunk.length);
      await spooled.add(chunk).catch(noRoom);
    }
    return spooled.end();
  }

  /** The body to send: one buffer if it fits in `limit`, and otherwise a stream, which throws if it is truncated. */
  async forSending(limit: number, progress: () => void): Promise<Buffer | AsyncIterable<Buffer> | undefined> {
    if (this.#spooled) return watched(this.#spooled.chunks(), progress);
    await this.read(limit);
    if (this.#state !== "whole") return this.#chunks(progress);
    return this.#aheadBytes === 0 ? undefined : Buffer.concat(this.#ahead);
  }

  /** Over HTTP/1.1 Chromium reads no response until its upload is done, so an unwanted body must be read too. */
  async discard(): Promise<void> {
    this.#spooled?.close().catch(() => undefined);
    if (this.#state !== "open") return;
    this.#state = "discarded";
    try {
      while ((await this.#source?.next())?.done === false);
    } catch {
      // The browser has gone, and there is nothing left to read.
    }
  }

  async *#chunks(progress: () => void): AsyncIterable<Buffer> {
    yield* this.#ahead;
    for (let chunk = await this.#next(); chunk !== undefined; chunk = await this.#next()) {
      progress();
      yield chunk;
    }
  }

  async #next(): Promise<Buffer | undefined> {
    const next = await this.#source?.next().catch(() => undefined);
    // Node ends an HTTP/2 stream that was reset as if it were whole.
    if (next === undefined || this.#state === "discarded" || (next.done && this.#abandoned.aborted)) {
      throw new Error("the browser did not finish the request's body");
    }
    if (!next.done) return next.value;
    this.#state = "whole";
    return undefined;
  }
}

async function* watched(chunks: AsyncIterable<Buffer>, progress: () => void): AsyncIterable<Buffer> {
  for await (const chunk of chunks) {
    progress();
    yield chunk;
  }
}

function noRoom(cause: unknown): never {
  throw new LaneproofError(
    "STORE_FAILED",
    "The host has no room to keep this upload while it is judged. Nothing was sent. Ask the operator to free space in its state folder.",
    { cause },
  );
}
