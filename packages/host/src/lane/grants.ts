import type { LaneproofError, LaneTerms, ParsedRequest } from "@laneproof/core";
import type { LanePolicy } from "../policy/lane-policy.ts";
import type { HistoryRecorder } from "./history.ts";
import type { LaneLease } from "./lease.ts";

interface GrantParts {
  readonly terms: LaneTerms;
  readonly policy: LanePolicy;
  readonly history: HistoryRecorder;
  readonly lease: LaneLease;
}

/** What the operator has added to an open lane's terms. */
export class LaneGrants {
  readonly #parts: GrantParts;

  constructor(parts: GrantParts) {
    this.#parts = parts;
  }

  /** The declared terms with all that has been granted. It is the same object until the next grant. */
  get terms(): LaneTerms {
    return this.#parts.terms;
  }

  /** Notes a refusal. If a grant could lift it, this gives the id under which the holder can ask for that. */
  refused(_request: ParsedRequest, _refusal: LaneproofError): string | undefined {
    return undefined;
  }
}
