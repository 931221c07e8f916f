import { decideEgress, type EgressTerms, type Passing } from "../egress/egress.ts";
import { onlyItsOrigin } from "../egress/fix.ts";
import type { LaneproofError } from "../errors/error.ts";
import { type Epoch, type LeaseState, refusalToAct } from "../lease/lease.ts";
import { decideWithin, type PolicyAuthority } from "../policy/authority.ts";
import type { ParsedRequest } from "../request/parse.ts";

/**
 * A stretch of a handoff, when nobody holds the lane and the door is otherwise shut.
 * - `keeping`: the old holder's pages live on. Their reads wait for the new lease, and their effects are refused.
 * - `reloading`: only freshly loaded pages run. Their reads pass, and their effects wait for the new lease.
 */
export type HandoffPhase = "keeping" | "reloading";

/** A lane at one moment. */
export interface LaneMoment {
  readonly lease: LeaseState;
  /** By the clock by which the lease expires. */
  readonly time: number;
  readonly handoff: HandoffPhase | undefined;
  /** Why the host may do nothing for any lane, as when it has lost its shared store. */
  readonly cutOff: LaneproofError | undefined;
}

/** All that decides whether a request may go on to the ledger, or as a read to its server. */
export interface AdmissionSnapshot {
  /** These three are as they were when the request reached the door, or a page could drag its body out into another lease. */
  readonly arrival: LaneMoment;
  readonly terms: EgressTerms;
  /** Whether a script of an earlier holder may be running. The door cannot tell which document sent a request. */
  readonly keptScripts: boolean;

  readonly present: LaneMoment;
  readonly authority: PolicyAuthority;
  /** The refusal of a lane that sends too many requests. */
  readonly overRate: LaneproofError | undefined;
  /** `passed` also if there is no check to make. */
  readonly account: "unchecked" | "passed" | LaneproofError;
}

export type Admission =
  /** `effect` is what it would have been, so that the ledger records it. A refused read has none. */
  | {
      readonly kind: "refuse";
      readonly refusal: LaneproofError;
      readonly effect: { readonly name: string | undefined } | undefined;
    }
  /** Do that, and ask again. */
  | { readonly kind: "wait-for-handoff" | "check-account" }
  /** `decision` is that of the rules alone. An effect is held if `held`. */
  | { readonly kind: "pass"; readonly decision: Passing; readonly epoch: Epoch; readonly held: boolean };

/** Whether a request may leave. Only the ledger, which knows repeats and claims, has a say after this. */
export function decideAdmission(snapshot: AdmissionSnapshot, request: ParsedRequest): Admission {
  const { arrival, present, terms, authority, account } = snapshot;
  const { epoch } = arrival.lease;
  const decision = decideWithin(authority, terms, request);
  if (decision.kind === "refused")
    return { kind: "refuse", refusal: decision.refusal, effect: hadItPassed(terms, request) };
  const refuse = (refusal: LaneproofError): Admission => ({
    kind: "refuse",
    refusal,
    effect: decision.kind === "effect" ? decision : undefined,
  });
  if (snapshot.overRate) return refuse(snapshot.overRate);

  const shut = arrival.handoff === "reloading" ? arrival.cutOff : refusalAt(arrival, epoch);
  const inSameHandoff = present.handoff !== undefined && present.lease.epoch === epoch;
  if (decision.kind === "read") {
    if (arrival.handoff === "keeping" && inSameHandoff) return { kind: "wait-for-handoff" };
    const refusal = (arrival.handoff === "keeping" ? undefined : shut) ?? refusalToRead(present, epoch);
    return refusal ? refuse(refusal) : { kind: "pass", decision, epoch, held: false };
  }

  if (shut) return refuse(shut);
  // A handoff waits for its own navigations, so those cannot wait for it. One that is an effect is refused.
  if (inSameHandoff && request.purpose !== "navigation") return { kind: "wait-for-handoff" };
  const stale = refusalAt(present, epoch);
  if (stale) return refuse(stale);
  if (account === "unchecked") return { kind: "check-account" };
  if (account !== "passed") return refuse(account);
  return { kind: "pass", decision, epoch, held: decision.needsApproval || snapshot.keptScripts };
}

/** Why a read that came in `epoch` may not leave now. Ask again just before its first byte. */
export function refusalToRead(present: LaneMoment, epoch: Epoch): LaneproofError | undefined {
  return present.handoff === "reloading" && present.lease.epoch === epoch
    ? present.cutOff
    : refusalAt(present, epoch);
}

function refusalAt({ lease, time, cutOff }: LaneMoment, epoch: Epoch): LaneproofError | undefined {
  return refusalToAct(lease, { epoch, by: "operator" }, time) ?? cutOff;
}

/** What a refused request would have been, had its origin and effects been allowed. */
function hadItPassed(terms: EgressTerms, request: ParsedRequest): { name: string | undefined } | undefined {
  const otherwise = decideEgress(
    { ...terms, deny: [], allow: onlyItsOrigin(request.url), effects: "allow" },
    request,
  );
  if (otherwise.kind === "read") return undefined;
  return { name: otherwise.kind === "effect" ? otherwise.name : undefined };
}
