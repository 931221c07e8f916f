import { originIn } from "@laneproof/core";
import type { Protocol } from "devtools-protocol";

/** No event reports that a page has aborted a paused request, so the oldest are evicted, and cannot be answered. */
const MOST_REMEMBERED = 20_000;

export interface PausedRequest {
  readonly isDocument: boolean;
  /** The request's original origin, and any that the client has rewritten it to. */
  readonly origins: Set<string>;
}

/** The requests that are paused for one client, so that its responses can be checked against their origins. */
export class PausedRequests {
  readonly #byId = new Map<string, PausedRequest>();

  /** A request is paused a second time, under the same id, at the response stage. */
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
