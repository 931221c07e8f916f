import { type ActionScope, scopeOf } from "../request/action-scope.ts";
import type { ParsedRequest } from "../request/parse.ts";
import type { Rule } from "../rules/rule.ts";

/** An action that a person has allowed or denied for the rest of a lane, on reading one request of it. */
export interface DecidedAction {
  readonly decision: "allow" | "deny";
  /** `Action.text`, by which most requests are told apart at no cost. */
  readonly text: string;
  readonly scope: ActionScope;
  /** The `approve` rules that held the request which was read. Any other still holds what it matches. */
  readonly heldBy: readonly Rule[];
}

/** A denial covers every spelling of its action, and a GraphQL batch that has one of its operations. */
export function isDenied(decided: readonly DecidedAction[] | undefined, request: ParsedRequest): boolean {
  return about(decided, "deny", request).some(({ scope }) => {
    const { loose, operations } = scopeOf(request);
    return (
      scope.loose === loose &&
      (operations.length === 0 || operations.some((one) => scope.operations.includes(one)))
    );
  });
}

/** Whether a request needs none of the approvals that the lane's own terms ask for, by the rules `heldBy` or otherwise. */
export function isAllowed(
  decided: readonly DecidedAction[] | undefined,
  request: ParsedRequest,
  heldBy: readonly Rule[],
): boolean {
  return about(decided, "allow", request).some(
    (one) =>
      one.scope.exact !== undefined &&
      one.scope.exact === scopeOf(request).exact &&
      heldBy.every((rule) => one.heldBy.includes(rule)),
  );
}

function about(
  decided: readonly DecidedAction[] | undefined,
  decision: DecidedAction["decision"],
  request: ParsedRequest,
): DecidedAction[] {
  return decided?.filter((one) => one.decision === decision && one.text === request.action.text) ?? [];
}
