import { LaneproofError } from "../errors/error.ts";
import { ownCollection } from "./changes.ts";
import { type Collection, type Owner, sameOwner, type CollectionSet } from "./collection.ts";

export const PLAN_MS = 60_000;
export const MOST_PLANS_OF_AN_OWNER = 8;
const MOST_PLANS = 256;

/** The owner, lease and policy under which a plan was made. If any of it has changed, the plan is void. */
export interface PlanAuthorization {
  readonly owner: Owner;
  readonly lane: string;
  readonly epoch: number;
  /** Differs for every policy that has been in force. */
  readonly policy: string;
}

/** Permission to restore one collection, once. It holds no content and no authority of its own. */
export interface Plan {
  readonly id: string;
  readonly authorization: PlanAuthorization;
  readonly collectionId: string;
  readonly storageRevision: number;
  readonly madeAt: number;
  readonly expiresAt: number;
}

/** A host's open plans. They live in memory only, so a restart voids them all. */
export class Plans {
  readonly #plans = new Map<string, Plan>();

  prepare(
    id: string,
    authorization: PlanAuthorization,
    set: CollectionSet,
    collectionId: string,
    now: number,
  ): Plan {
    ownCollection(set, authorization.owner, collectionId);
    const overtaken = ({ authorization: then }: Plan): boolean =>
      then.policy !== authorization.policy ||
      (then.lane === authorization.lane && then.epoch !== authorization.epoch);
    for (const plan of this.#plans.values()) {
      if (!inTime(plan, now) || plan.storageRevision < set.revision || overtaken(plan))
        this.#plans.delete(plan.id);
    }
    const own = [...this.#plans.values()].filter((plan) =>
      sameOwner(plan.authorization.owner, authorization.owner),
    );
    if (own.length >= MOST_PLANS_OF_AN_OWNER || this.#plans.size >= MOST_PLANS) {
      throw new LaneproofError(
        "LIMIT",
        `An actor has at most ${MOST_PLANS_OF_AN_OWNER} open plans. Use or cancel one, or wait a minute.`,
      );
    }
    const plan = {
      id,
      authorization,
      collectionId,
      storageRevision: set.revision,
      madeAt: now,
      expiresAt: now + PLAN_MS,
    };
    this.#plans.set(id, plan);
    return plan;
  }

  /** Takes a plan away for good, before anything else is checked or done. Only its owner can. */
  consume(id: string, owner: Owner, now: number): Plan {
    const plan = this.#plans.get(id);
    if (plan !== undefined && sameOwner(plan.authorization.owner, owner)) {
      this.#plans.delete(id);
      if (inTime(plan, now)) return plan;
    }
    throw new LaneproofError(
      "UNAVAILABLE",
      "You have no such plan: a plan is used once, within 60 s. Look at your tabs first, then prepare a new one if you still need it.",
    );
  }
}

/** Throws unless the owner, lease and policy are still those under which the work began. */
export function requireSameAuthorization(then: PlanAuthorization, now: PlanAuthorization): void {
  if (!sameOwner(then.owner, now.owner) || then.lane !== now.lane || then.epoch !== now.epoch) {
    throw new LaneproofError(
      "STALE_EPOCH",
      "That was begun under another lease. Begin again under this one.",
    );
  }
  if (then.policy !== now.policy)
    throw new LaneproofError("STALE_REVISION", "The policy has changed meanwhile. Begin again.");
}

/** The collection that a consumed plan opens, if nothing has changed since it was made. */
export function plannedCollection(
  plan: Plan,
  authorization: PlanAuthorization,
  set: CollectionSet,
): Collection {
  requireSameAuthorization(plan.authorization, authorization);
  if (set.revision === plan.storageRevision)
    return ownCollection(set, authorization.owner, plan.collectionId);
  throw new LaneproofError(
    "STALE_REVISION",
    "The collections have changed since the plan was made. Prepare a new plan.",
  );
}

/** A clock that is set back must not stretch a plan's life. */
function inTime({ madeAt, expiresAt }: Plan, now: number): boolean {
  return madeAt <= now && now < expiresAt;
}
