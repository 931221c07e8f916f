import type { Grant } from "../schemas/grant.ts";

/** What became of a grant, in a few words. */
export function grantHeadline({ state, action, holder, decidedBy, withdrawnBy }: Grant): string {
  switch (state) {
    case "waiting":
      return `${holder} asked for permission`;
    case "granted":
      return action ? `Allowed for the rest of the lane by ${decidedBy}` : `Granted by ${decidedBy}`;
    case "denied":
      return `Denied for the rest of the lane by ${decidedBy}`;
    case "declined":
      return `Declined by ${decidedBy}`;
    case "withdrawn":
      return "Never decided";
    case "revoked":
      return withdrawnBy === undefined ? "Ended by a handoff" : `Withdrawn by ${withdrawnBy}`;
  }
}

/** What a change matches, a condition to a line. A page chose all of it. */
export function matchedBy({ rule, action }: Pick<Grant, "rule" | "action">): string | undefined {
  if (action) return [action.text, ...(action.operations ?? []).map((one) => `GraphQL ${one}`)].join("\n");
  if (rule === undefined) return undefined;
  const { method, url, query, body, message } = rule;
  const conditions = Object.entries({ query, body, message }).flatMap(([place, fields = {}]) =>
    Object.entries(fields).map(
      ([name, value]) =>
        `${place} ${JSON.stringify(name)} ${value === true ? "is there" : `= ${JSON.stringify(value)}`}`,
    ),
  );
  return [`${method ?? (message ? "MESSAGE" : "Any method:")} ${url}`, ...conditions].join("\n");
}
