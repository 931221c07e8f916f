import { LaneproofError } from "../error.ts";
import type { HeldClaim } from "./claims.ts";
import type { StoredEffect } from "./effect.ts";

export function duplicateOf({ id, state, status }: StoredEffect): LaneproofError {
  const advice =
    state === "unknown"
      ? `An earlier request to the same place (effect ${id}) may or may not have been applied. Do not retry: look at the site to see what happened, and ask an approver to reconcile it.`
      : state === "answered"
        ? `The server answered the same request (effect ${id}) with ${status} after its page had stopped waiting. Do not retry: if it must be done again, ask an approver to reconcile it.`
        : `The same request (effect ${id}) is still ${state === "held" ? "waiting for approval" : "on its way"}. Do not retry: wait for its outcome.`;
  return new LaneproofError("DUPLICATE_EFFECT", `Nothing was sent. ${advice}`);
}

export function claimedBy({ claim, lane }: HeldClaim, laneIsOpen: boolean): LaneproofError {
  const advice = laneIsOpen
    ? "Work on something else until that lane is released."
    : "That lane has ended with an unknown effect there: ask an approver to reconcile it.";
  return new LaneproofError(
    "RECORD_CLAIMED",
    `Lane ${lane} has claimed ${claim}. Nothing was sent. ${advice}`,
  );
}

export function neverSent(why: string): LaneproofError {
  return new LaneproofError(
    "EFFECT_DENIED",
    `${why} Nothing was sent. Do not retry without asking the operator.`,
  );
}

export function laneIsGone(): LaneproofError {
  return new LaneproofError(
    "LEASE_EXPIRED",
    "The lane has been released. Nothing was sent. Open a new lane.",
  );
}

export function controlEnded(): LaneproofError {
  return new LaneproofError(
    "STALE_EPOCH",
    "The lease under which this request was made has ended. Nothing was sent. Stop, and do not repeat it.",
  );
}

export function ownApproval(): LaneproofError {
  return new LaneproofError(
    "SCOPE_DENIED",
    "A lane's holder cannot approve its effects. Ask another approver.",
  );
}

/** Why an effect cannot be approved, denied or reconciled. */
export function undecidable(effect: StoredEffect | undefined, reconciling: boolean): LaneproofError {
  if (effect === undefined) {
    return new LaneproofError(
      "UNAVAILABLE",
      "There is no such effect. List the lane's effects to find its id.",
    );
  }
  const rule = reconciling
    ? "Only an unknown effect, or one whose answer no page heard, can be reconciled."
    : "Only a held effect can be approved or denied, and only once.";
  return new LaneproofError("STALE_EFFECT", `Effect ${effect.id} is ${effect.state}. ${rule}`);
}
