import type { Documents } from "../http/confinement.ts";
import type { DoorRequest, Permit } from "../http/request.ts";

/** What the network door asks. The door decides nothing, and denies when the gate cannot answer. */
export interface Gate {
  /** Rejects with a `LaneproofError` to refuse. It may take long, as when it waits for an approval. */
  admit(request: DoorRequest): Promise<Permit>;
  /** Reports a refusal that arose after `admit`, such as a private address behind a wildcard. */
  refused(request: DoorRequest, refusal: Error): void;
  /** Called as a response or a refusal goes to the browser. */
  documentsOf(url: URL): Documents;
}
