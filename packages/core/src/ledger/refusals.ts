import { LaneproofError } from "../errors/error.ts";
import type { HeldClaim } from "./claims.ts";
import { type StoredEffect, withoutValues } from "./effect.ts";
import { isSameContent } from "./repeats.ts";

/** It never says that nothing was sent, because the first one was. Without `earlier`, that is another actor's. */
export function duplicateOf(earlier: StoredEffect | undefined, repeat: StoredEffect): LaneproofError {
  const advice =
    earlier === undefined
      ? "It cannot be sent as this account now. Do not retry: ask an approver."
      : adviceOn(earlier, repeat);
  return new LaneproofError(
    "DUPLICATE_EFFECT",
    `This request was stopped, because it may be a repeat. ${advice}`,
  );
}

function adviceOn(earlier: StoredEffect, repeat: StoredEffect): string {
  const { id, state, status, hearing, unheard } = earlier;
  const different =
    earlier.action === undefined || isSameContent(earlier, repeat)
      ? ""
      : ` If this is a different change, say so with the tool "different_change" for ${repeat.id}, and send it again.`;
  if (state === "in-flight" && hearing !== "call" && different !== "")
    return `An earlier change from the same control (effect ${id}) is still on its way. Do not retry: wait for its outcome.${different}`;
  if (state === "held" || state === "in-flight" || hearing === "page")
    return `The same change (effect ${id}) is still ${state === "held" ? "waiting for approval" : "on its way"}. Do not retry: wait for its outcome.`;
  if (hearing === "call")
    return `An earlier change of this kind (effect ${id}) was answered with ${status} after its call had ended. Look at the page before you do it again.`;
  if (state === "answered" && !unheard)
    return `The same change (effect ${id}) was sent a moment ago, and after a long wait the server answered ${status}. Look at the site. Only if it must be done twice, send it once more.`;
  if (state === "applied") {
    const other =
      unheard && earlier.digest !== repeat.digest
        ? " If this one is a different change, send it once more."
        : "";
    return `An earlier change of this kind (effect ${id}) was applied: the host has looked it up on the site. Do not do it again.${other}`;
  }
  const known =
    state === "unknown"
      ? "may or may not have been applied"
      : `was sent and answered with ${status}, but its outcome did not reach you`;
  return `An earlier change of this kind (effect ${id}) ${known}. Do not retry: look at the site to see what happened, and ask an approver to reconcile it.${different}`;
}

/**
 * What to tell a page when the request that should have shown a change's outcome fails. Only the first sentence of
 * `failure` is kept: its advice is true of that request alone.
 */
export function afterChange(
  failure: LaneproofError,
  change: Pick<StoredEffect, "id" | "status">,
  inDoubt = true,
): LaneproofError {
  const [cause = ""] = failure.message.split(/(?<=\.) (?=[A-Z])/);
  return new LaneproofError(
    failure.code,
    `${cause} The change before it (effect ${change.id}) was sent, and the server answered ${change.status}, so it has most likely been applied. Do not repeat it: look at the site${inDoubt ? ", and ask an approver to reconcile it" : ""}.`,
    { status: failure.status },
  );
}

export function claimedBy({ claim, lane }: HeldClaim, laneIsOpen: boolean): LaneproofError {
  const advice = laneIsOpen
    ? "Work on something else until that lane is released."
    : "That lane has ended with an unknown effect there: ask an approver to reconcile it.";
  return new LaneproofError(
    "RECORD_CLAIMED",
    `Lane ${lane} has claimed ${withoutValues(new URL(claim)).replace(/\/$/, "")}. Nothing was sent. ${advice}`,
  );
}

export function stillChanging({ id, state }: StoredEffect): LaneproofError {
  const advice =
    state === "unknown"
      ? "may or may not have been applied. Ask an approver to reconcile it"
      : "is still on its way. Wait for its outcome";
  return new LaneproofError(
    "RECORD_CLAIMED",
    `Another lane's change under this claim (effect ${id}) ${advice}, then open the lane again.`,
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
  if (effect === undefined) return noSuchEffect();
  const rule = reconciling
    ? "Only an effect that is in doubt, and so blocks its repeats, can be reconciled."
    : "Only a held effect can be approved or denied, and only once.";
  return new LaneproofError("STALE_EFFECT", `Effect ${effect.id} is ${effect.state}. ${rule}`);
}

export function noSuchEffect(): LaneproofError {
  return new LaneproofError(
    "UNAVAILABLE",
    "There is no such effect. List the lane's effects to find its id.",
  );
}
