import type { DecidedAction } from "../egress/decided-actions.ts";
import { approvalRulesOf, decideEgress, subjectOf } from "../egress/egress.ts";
import { LaneproofError } from "../errors/error.ts";
import type { LaneTerms } from "../lane/declaration.ts";
import { decideWithin, type PolicyAuthority } from "../policy/authority.ts";
import { operationsOf, scopeOf } from "../request/action-scope.ts";
import { originOf } from "../request/origin.ts";
import { MESSAGE, type ParsedRequest } from "../request/parse.ts";
import type { Grant } from "../schemas/grant.ts";

type Decision = DecidedAction["decision"];

/** All that decides whether the action of a held request may be allowed for the rest of its lane. */
export interface AllowSnapshot {
  /** With what has been granted so far. */
  readonly terms: LaneTerms;
  readonly authority: PolicyAuthority;
  /** Whether a script of an earlier holder may be running. */
  readonly keptScripts: boolean;
}

export function decidedAction(terms: LaneTerms, request: ParsedRequest, decision: Decision): DecidedAction {
  const heldBy = approvalRulesOf(terms, request);
  return { decision, text: request.action.text, scope: scopeOf(request), heldBy };
}

export function withDecidedAction(terms: LaneTerms, action: DecidedAction): LaneTerms {
  return { ...terms, decidedActions: [...(terms.decidedActions ?? []), action] };
}

/** Why allowing a held request's action would not let the next one like it leave. */
export function refusalToAllow(
  { terms, authority, keptScripts }: AllowSnapshot,
  request: ParsedRequest,
): LaneproofError | undefined {
  const action = decidedAction(terms, request, "allow");
  if (action.scope.exact === undefined)
    return cannot("Part of this request cannot be read, so nobody can tell exactly which action it is.");
  const allowed = withDecidedAction(terms, action);
  const decision = decideWithin(authority, allowed, request);
  if (decision.kind === "refused") return decision.refusal;
  const asking = (authority.kind === "limited" ? authority.layers : []).find((layer) =>
    needsApproval(layer, request),
  );
  if (asking) return cannot(`In the policy, ${asking.name} asks for the approval of each such request.`);
  if (keptScripts) {
    return cannot(
      "Every change is held while pages of an earlier holder are open, as that holder’s scripts may have sent it.",
    );
  }
  return needsApproval(terms, request)
    ? undefined
    : cannot("This action needs no approval any more. This request was held before that.");
}

/** What a person is told of allowing or denying a request's action, before deciding it. */
export function describeAction(
  request: ParsedRequest,
  decision: Decision,
  name: string | undefined,
): Pick<Grant, "origin" | "action" | "allows" | "warning"> {
  const origin = originOf(request.url) ?? request.url.protocol;
  const operations = operationsOf(request);
  const action = { decision, text: request.action.text, name, ...(operations.length > 0 && { operations }) };
  const each = `each ${subjectOf(request)} of this action`;
  if (decision === "deny") return { origin, action, allows: `Refuse ${each} to ${origin}, without asking.` };
  const opensSocket = request.purpose === "websocket" && request.method !== MESSAGE;
  const warnings = [
    opensSocket && 'That covers all the messages of each such WebSocket, but for those of a "message" rule.',
    request.body.kind === "opaque" &&
      "Its body has no fields, so any such body is covered, whatever it asks the site to do.",
  ];
  return {
    origin,
    action,
    allows: `Send ${each} to ${origin}, with any content, without asking.`,
    warning: warnings.filter(Boolean).join(" ") || undefined,
  };
}

function needsApproval(...[terms, request]: Parameters<typeof decideEgress>): boolean {
  const decision = decideEgress(terms, request);
  return decision.kind === "effect" && decision.needsApproval;
}

function cannot(why: string): LaneproofError {
  return new LaneproofError("EFFECT_DENIED", `${why} Approve or deny it by itself.`);
}
