import type { LaneproofError } from "../errors/error.ts";
import type { Epoch, LeaseState } from "../lease/lease.ts";
import type { Claim } from "./claims.ts";
import type { StoredEffect } from "./effect.ts";

export interface LedgerLane {
  readonly id: string;
  readonly slot?: string | undefined;
  readonly account?: string | undefined;
  readonly owner: string;
  readonly claims: readonly Claim[];
}

/** What the ledger keeps of a request, besides its URL. */
export type Description = Pick<
  StoredEffect,
  | "method"
  | "sentAs"
  | "action"
  | "operations"
  | "name"
  | "cause"
  | "fields"
  | "warning"
  | "fix"
  | "repeatable"
  | "lapsesAt"
  | "digest"
  | "looseDigest"
  | "keyDigest"
  | "findDigest"
  | "gesture"
  | "control"
  | "sealed"
  | "sealedSite"
  | "laneName"
  | "chatter"
>;

/** A request that would be an effect. */
export interface Attempt {
  /** A new, unique id. Use the same one again after a `waitFor`. */
  readonly id: string;
  readonly lane: string;
  /** The lane's epoch when the request reached the door, before any reading or waiting. */
  readonly epoch: Epoch;
  readonly url: URL;
  readonly description: Description;
}

/** How a request that was let through ended. */
export type Ending =
  /** A WebSocket message has no `status`. With `heard`, its page is still waiting, and a `hearing` step must follow. */
  | {
      readonly kind: "answered";
      readonly status?: number;
      readonly heard: boolean;
      readonly slowUntil?: number | undefined;
    }
  | { readonly kind: "not-sent" | "lost"; readonly reason: string };

/** A person's decision. The caller has checked that `by` is an approver. */
interface Decision {
  readonly id: string;
  readonly by: string;
  /** The stored row, if there is one, so that a settled effect is told apart from one that never was. */
  readonly stored?: StoredEffect | undefined;
}

/** Each `lease` is the lane's lease as it is at that very moment. */
export type LedgerCommand =
  /** When their host is gone, before anything else: the stored effects for which `isOpen` holds. */
  | { readonly kind: "recover"; readonly effects: readonly StoredEffect[] }
  /** What other hosts of a shared store have done. Its events are stored already. */
  | {
      readonly kind: "mirror";
      /** The effects that they have changed. They replace this ledger's copies. */
      readonly changed: readonly StoredEffect[];
      /** Open effects that the store no longer has. */
      readonly gone: readonly string[];
      /** All their open lanes that have claims. */
      readonly lanes: readonly { readonly id: string; readonly claims: readonly string[] }[];
    }
  /** Refused with `RECORD_CLAIMED`, and then nothing is claimed. */
  | { readonly kind: "open"; readonly lane: LedgerLane }
  /** On handoff and expiry: what has not left yet never will. */
  | { readonly kind: "shut"; readonly lane: string }
  /**
   * On release, or when the browser dies: as `shut`, and what has left becomes `unknown`.
   * An agent that has `completed` its work is taken to have seen what its pages were told.
   */
  | { readonly kind: "close"; readonly lane: string; readonly completed: boolean }
  /** Records an effect that was refused before it got here, as by `decideEgress`. */
  | ({ readonly kind: "refuse"; readonly refusal: LaneproofError } & Attempt)
  | ({
      readonly kind: "admit";
      readonly lease: LeaseState;
      /** The effects whose redirects have led to this request. */
      readonly follows?: readonly string[];
      /** A rule says that it is safe to repeat, so no earlier effect stands in its way. */
      readonly safe?: boolean;
      /** Under a policy: a refusal then says nothing of another owner's effect. */
      readonly discreet: boolean;
      /** Set to hold it for an approver, for at most this long. */
      readonly holdMs?: number | undefined;
      /** Whether the answer may be `waitFor`. False once the brief wait is over. */
      readonly mayWait: boolean;
    } & Attempt)
  | ({ readonly kind: "approve"; readonly lease: LeaseState } & Decision)
  | ({ readonly kind: "deny" } & Decision)
  | ({ readonly kind: "reconcile"; readonly outcome: "applied" | "not-applied" } & Decision)
  /** What a preset's look-up found. It changes nothing unless the effect is in doubt. */
  | { readonly kind: "look-up"; readonly id: string; readonly outcome: "applied" | "not-applied" }
  /** The holder declares that its next request of `action` is not a repeat of one that is in doubt. */
  | { readonly kind: "different"; readonly lane: string; readonly action: string; readonly by: string }
  /** Policy no longer allows it. It changes nothing once the request has left. */
  | { readonly kind: "withdraw"; readonly id: string; readonly refusal: LaneproofError }
  /** The time for an approval has run out. */
  | { readonly kind: "time-out"; readonly id: string }
  /** Just before the first byte, with no pause after it. It passes once, and then changes nothing that is stored. */
  | { readonly kind: "leave"; readonly id: string; readonly lease: LeaseState }
  /** The page has stopped waiting, unless `reason` gives another cause. With `lapsesAt`, the doubt ends then. */
  | {
      readonly kind: "abandon";
      readonly id: string;
      readonly reason?: string;
      readonly lapsesAt?: number | undefined;
    }
  /** The answer has reached the page or the agent. `next` has yet to get it; with no `next`, it is delivered. */
  | { readonly kind: "hearing"; readonly id: string; readonly next: "agent" | "call" | undefined }
  /** A tool's result has reported the effect's state to the agent. */
  | { readonly kind: "told"; readonly id: string }
  /** The answer to an effect did not reach whoever caused it. The ledger may have forgotten `effect` by now. */
  | { readonly kind: "unheard"; readonly effect: StoredEffect; readonly reason: string }
  /** The door has finished with it. If its row could not be written, end it as `not-sent`. */
  | { readonly kind: "end"; readonly id: string; readonly ending: Ending };

export interface LedgerEvent {
  /** The effect as it is now. Write these to the store in order. */
  readonly effect: StoredEffect;
  /** If it will never leave: what to tell its page. */
  readonly refusal?: LaneproofError;
  /** Only internal fields have changed, none that the API shows. */
  readonly unseen?: true;
}

/** A refused command may still have events: a refused request is recorded as `denied`. */
export interface LedgerStep {
  readonly events: readonly LedgerEvent[];
  readonly refusal?: LaneproofError;
  /** Nothing was recorded. Admit again when an event names this effect, or when the wait is over. */
  readonly waitFor?: string;
}
