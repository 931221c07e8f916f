import { type Static, Type } from "typebox";
import { type Grant, GrantSchema } from "../schemas/grant.ts";

export const GRANT_RESULT_FIELDS = { permission: Type.Optional(GrantSchema) };

export const GrantingSchema = Type.Object(
  {
    effects: Type.Optional(
      Type.Enum(["approve", "allow"], {
        description: "For a rule: whether each such request waits for approval (the default), or is sent.",
      }),
    ),
  },
  { additionalProperties: false },
);
export type Granting = Static<typeof GrantingSchema>;

export const GrantListSchema = Type.Object({ grants: Type.Array(GrantSchema) });

/** What the agent is told of its request. Of all that a page chose, it has only the origin. */
export function grantNews(grant: Grant): { kind: Grant["state"]; text: string; refusal: string } {
  const { state, refusal, origin } = grant;
  return { kind: state, text: `Your request for ${refusal} (${origin}) ${fateOf(grant)}`, refusal };
}

function fateOf({ state, access, rule }: Grant): string {
  switch (state) {
    case "waiting":
      return 'waits for a person. Go on with other work, and a later result will have the decision. Or call "request_permission" again with "wait".';
    case "granted":
      if (rule === undefined)
        return `was granted. ${access === "visit" ? "Navigate there again." : "Load the page again."}`;
      return `was granted. The refused request was never sent, so do that step again.${rule.effect === "approve" ? " Each such request waits for a person to approve it." : ""}`;
    case "declined":
      return "was declined. Do not ask again or look for another way: say what you could not do.";
    case "withdrawn":
    case "revoked":
      return "has ended, because the lane went to another holder.";
  }
}
