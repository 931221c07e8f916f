import type { DecidedAction } from "../egress/decided-actions.ts";
import { decideEgress } from "../egress/egress.ts";
import type { LaneTerms } from "../lane/declaration.ts";
import type { ParsedRequest } from "../request/parse.ts";
import { withDecidedAction } from "./action-grants.ts";
import { type Change, withChange } from "./grants.ts";

/** One decision that is in force in a lane: an `action`, or else a `change`. */
export interface InForce {
  readonly id: string;
  readonly change: Change;
  readonly action: DecidedAction | undefined;
  /** The request that was refused or held. */
  readonly request: ParsedRequest;
}

/** Terms with these decisions added, oldest first. */
export function termsWith(before: LaneTerms, inForce: readonly InForce[]): LaneTerms {
  return inForce.reduce(
    (terms, { change, action }) => (action ? withDecidedAction(terms, action) : withChange(terms, change)),
    before,
  );
}

/**
 * What stays in force once a grant is withdrawn. A withdrawn origin goes whatever else gave it. A rule on it goes too, as does the allowing of an
 * action whose rule is withdrawn. Otherwise they would do nothing now, and come back unasked with a later grant.
 */
export function withoutGrant(declared: LaneTerms, inForce: readonly InForce[], id: string): InForce[] {
  const { origin, access } = inForce.find((one) => one.id === id)?.change ?? {};
  const givesTheSame = ({ change }: InForce): boolean =>
    access !== undefined && change.origin === origin && change.access === access;
  const rest = inForce.filter((one) => one.id !== id && !givesTheSame(one));
  const terms = { ...termsWith(declared, rest), decidedActions: [] };
  return rest.filter(
    ({ action, request }) => action?.decision === "deny" || decideEgress(terms, request).kind !== "refused",
  );
}
