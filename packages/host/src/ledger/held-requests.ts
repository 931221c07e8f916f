import {
  type Cause,
  type FormInputs,
  type HeldRequest,
  type HeldSummary,
  type ParsedRequest,
  showHeld,
  summariseHeld,
} from "@laneproof/core";
import type { HeldPictures } from "./held-pictures.ts";
import type { QueuedRequests } from "./queued-requests.ts";

interface Held {
  readonly request: ParsedRequest;
  readonly cause: Cause;
  readonly picture: Promise<string | undefined>;
  summary?: HeldSummary;
}

/** What approvers may see of a lane's held requests. Bodies and pictures live only here, and only until the decision. */
export class HeldRequests {
  readonly #held = new Map<string, Held>();
  readonly #pictures: HeldPictures;
  readonly #queue: QueuedRequests;

  constructor(pictures: HeldPictures, queue: QueuedRequests) {
    this.#pictures = pictures;
    this.#queue = queue;
  }

  get size(): number {
    return this.#held.size;
  }

  /** How many requests wait in the browser while any is held. */
  get queued(): number {
    return this.size === 0 ? 0 : this.#queue.count();
  }

  /** Keeps a request until the returned function is called. */
  add(id: string, request: ParsedRequest, cause: Cause): () => void {
    this.#held.set(id, { request, cause, picture: this.#pictures.take(request, cause) });
    this.#queue.watchPages();
    return () => {
      this.#held.delete(id);
      this.#queue.makesWay(request.url.origin, cause);
    };
  }

  parsed(id: string): ParsedRequest | undefined {
    return this.#held.get(id)?.request;
  }

  inFull(id: string): HeldRequest | undefined {
    const held = this.#held.get(id);
    return held && showHeld(held.request, formOf(held));
  }

  /** For a list, which is asked for at every change. */
  inBrief(id: string): { held?: HeldSummary; queued?: number } {
    const held = this.#held.get(id);
    if (held === undefined) return {};
    held.summary ??= summariseHeld(held.request, formOf(held));
    return { held: held.summary, queued: this.#queue.count(held.request.url.origin) || undefined };
  }

  /** A JPEG, in base64, of the page that sent it. */
  async picture(id: string): Promise<string | undefined> {
    const image = await this.#held.get(id)?.picture;
    return this.#held.has(id) ? image : undefined;
  }
}

function formOf({ cause }: Held): FormInputs | undefined {
  return cause.by === "page" ? undefined : cause.form;
}
