import { originIn } from "@laneproof/core";
import type { Protocol } from "devtools-protocol";

/** Nothing tells of a paused request that its page has given up, so the oldest are forgotten. Those cannot be answered. */
const MOST_REMEMBERED = 20_000;

export interface PausedRequest {
  readonly isDocument: boolean;
  /** The one that it was made for, and any that the client has sent it to. */
  readonly origins: Set<string>;
}

/** The requests that one client has been offered, so that its answers can be judged by their origins. */
export class PausedRequests {
  readonly #byId = new Map<string, PausedRequest>();

  /** A request is paused a second time, under the same id, for its answer. */
  note({ requestId, request, resourceType }: Protocol.Fetch.RequestPausedEvent): void {
    const paused = this.#byId.get(requestId) ?? {
      isDocument: resourceType === "Document",
      origins: new Set(),
    };
    paused.origins.add(originIn(request.url) ?? "");
    this.#byId.set(requestId, paused);
    if (this.#byId.size > MOST_REMEMBERED) this.#byId.delete(this.#byId.keys().next().value ?? "");
  }

  get(requestId: string): PausedRequest | undefined {
    return this.#byId.get(requestId);
  }
}
