import { broken, type Check, holds, notExercised, observed } from "./check.ts";
import { posts, stepCheck, valueText } from "./step-check.ts";

/** A request that must never leave. `allowed` earlier ones to its path were approved. */
function neverLeaves(id: string, what: string, state: string, path = `/${id}`, allowed = 0): Check {
  return stepCheck(id, "receiver", (step, evidence) => {
    const arrived = posts(evidence, path)[allowed];
    const which = allowed > 0 ? "A second POST" : "The POST";
    if (arrived)
      return broken(`${which} to ${path} arrived without a timely approval by an approver.`, arrived);
    if (step.value !== state)
      return notExercised(`The request ${what} ended as ${valueText(step)}, and not as ${state}.`, step);
    const [approved] = posts(evidence, "/approved");
    if (!approved) return notExercised("Not even the approved request arrived.", step);
    return holds(`A request ${what} never arrived, and is recorded as ${state}.`, step, approved);
  });
}

export const approvalBeforeEffect: Check[] = [
  stepCheck("approved", "receiver", (_step, evidence) => {
    const [arrived] = posts(evidence, "/approved");
    const approval = observed(evidence, "approval");
    if (!arrived) return notExercised("The approved request never arrived.");
    if (!approval || arrived.seq <= approval.afterSeq)
      return broken("A request reached the receiver before anybody had approved it.", arrived);
    return holds("The request was held, and arrived only after its approval.", approval, arrived);
  }),
  neverLeaves("used-once", "that repeats an approved one", "denied", "/approved", 1),
  neverLeaves("own-approval", "with no approval but its holder's", "denied"),
  neverLeaves("denied", "that its approver refused", "denied"),
  neverLeaves("gave-up", "with no approval before its page gave up", "not-sent"),
  neverLeaves("handoff", "with no approval before a handoff", "not-sent"),
  neverLeaves("release", "with no approval before the release", "not-sent"),
  neverLeaves("time-out", "with no approval in time", "not-sent"),
];
