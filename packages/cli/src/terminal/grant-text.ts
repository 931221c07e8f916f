import { type Grant, type GrantPreview, LaneproofError } from "@laneproof/core";
import { say, sayJson, tableLines } from "./print.ts";

/** What the agent or a page wrote is quoted. */
export function sayGrants(grants: readonly Grant[]): void {
  const rows = grants.map(({ id, lane, holder, state }) => [id, lane, holder, state]);
  const [head, ...lines] = tableLines([["request", "lane", "holder", "state"], ...rows]);
  say(head);
  grants.forEach((grant, at) => {
    const { reason, decidedBy, decidedAt = 0, withdrawnBy, withdrawnAt = 0 } = grant;
    say(lines[at]);
    sayChange(grant, approvalOf(grant));
    line("reason", reason && `${JSON.stringify(reason)} (the agent's words)`);
    line("decided", decidedBy && `by ${decidedBy} at ${new Date(decidedAt).toISOString()}`);
    line("ended", withdrawnBy && `withdrawn by ${withdrawnBy} at ${new Date(withdrawnAt).toISOString()}`);
  });
}

/** For `--dry-run`. It fails as the decision itself would. */
export function sayPreview({ change, whyNot = "" }: GrantPreview, json: boolean | undefined): void {
  if (change === undefined) throw new LaneproofError("UNAVAILABLE", whyNot);
  if (json) return sayJson({ change });
  say("Nothing was decided. Without --dry-run, this would hold for the rest of the lane:");
  sayChange(change);
}

function sayChange(
  { allows, rule, action, warning }: NonNullable<GrantPreview["change"]>,
  approval?: string,
): void {
  line(action?.decision === "deny" ? "denies" : "allows", allows);
  line(
    "action",
    action && [action.text, ...(action.operations ?? [])].map((one) => JSON.stringify(one)).join(" "),
  );
  line("rule", rule && JSON.stringify(rule));
  line("approval", approval);
  line("warning", warning);
}

function line(label: string, text: string | undefined): void {
  if (text) say(`  ${label.padEnd(8)} ${text}`);
}

function approvalOf({ state, rule }: Grant): string | undefined {
  if (rule === undefined || (state !== "waiting" && state !== "granted")) return undefined;
  if (rule.effect === "allow") return "None, unless the lane's own terms or the policy ask for it.";
  return `Each one is held for "laneproof effects approve"${state === "waiting" ? ", unless you grant it with --effects allow" : ""}.`;
}
