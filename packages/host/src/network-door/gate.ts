import type { ReadFailure } from "@laneproof/core";
import type { Documents } from "../http/confinement.ts";
import type { DoorRequest, Permit } from "../http/request.ts";

/** What the network door asks. The door decides nothing, and denies when the gate cannot answer. */
export interface Gate {
  /** Rejects with a `LaneproofError` to refuse. It may take long, as when it waits for an approval. */
  admit(request: DoorRequest): Promise<Permit>;
  /** Reports a refusal that arose after `admit`, such as a private address behind a wildcard. */
  refused(request: DoorRequest, refusal: Error): void;
  /** Reports a read that failed on the network or at its server, before the browser learns of it. */
  failed(request: DoorRequest, failure: ReadFailure): void;
  /** Called as a response or a refusal goes to the browser. */
  documentsOf(url: URL): Documents;
}
