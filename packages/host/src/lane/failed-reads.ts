import { EventEmitter } from "node:events";
import type { Outgoing, ReadFailure } from "@laneproof/core";
import { addressOf } from "../http/web-url.ts";
import { keepLatest } from "../runtime/keep-latest.ts";

const MOST_KEPT = 1000;
const MOST_KEY_CHARACTERS = 1000;

/** A lane's latest reads that failed upstream. The browser knows only that the door gave it no response. */
export class FailedReads extends EventEmitter<{ failed: [request: Outgoing, failure: ReadFailure] }> {
  lastNavigation: ReadFailure | undefined;
  readonly #byAddress = new Map<string, ReadFailure>();

  add(request: Outgoing, failure: ReadFailure): void {
    const key = keyOf(request.url);
    this.#byAddress.delete(key);
    keepLatest(this.#byAddress, MOST_KEPT, key, () => failure);
    if (request.purpose === "navigation" || request.purpose === "frame") this.lastNavigation = failure;
    this.emit("failed", request, failure);
  }

  /** Why a read of this address last failed. */
  at(address: string | undefined): ReadFailure | undefined {
    const url = URL.parse(address ?? "");
    return url ? this.#byAddress.get(keyOf(url)) : undefined;
  }
}

function keyOf(url: URL): string {
  return addressOf(url).slice(0, MOST_KEY_CHARACTERS);
}
