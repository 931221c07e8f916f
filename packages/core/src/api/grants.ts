import { type Static, Type } from "typebox";
import { EffectSchema } from "../schemas/effect.ts";
import { type Grant, GrantSchema } from "../schemas/grant.ts";
import type { News } from "./news-items.ts";

const closed = { additionalProperties: false };

export const GRANT_RESULT_FIELDS = { permission: Type.Optional(GrantSchema) };

export const GrantingSchema = Type.Object(
  {
    effects: Type.Optional(
      Type.Enum(["approve", "allow"], {
        description: "For a rule: whether each such request waits for approval (the default), or is sent.",
      }),
    ),
  },
  closed,
);
export type Granting = Static<typeof GrantingSchema>;

/** Names one of a lane's refusals, by `origin` or by `effect`. */
export const NamedRefusalSchema = Type.Object(
  {
    origin: Type.Optional(
      Type.String({ maxLength: 300, description: "An origin that the lane was refused." }),
    ),
    access: Type.Optional(
      Type.Enum(["resources", "visit"], {
        description: "With `origin`: which of its refusals. By default the latest.",
      }),
    ),
    effect: Type.Optional(Type.String({ maxLength: 100, description: "An effect that the lane refused." })),
  },
  closed,
);
export type NamedRefusal = Static<typeof NamedRefusalSchema>;

export const RefusalGrantingSchema = Type.Object(
  { ...NamedRefusalSchema.properties, ...GrantingSchema.properties },
  closed,
);

/** What a decision would change, or else why it cannot be made. */
export const GrantPreviewSchema = Type.Object({
  change: Type.Optional(Type.Pick(GrantSchema, ["origin", "access", "rule", "action", "allows", "warning"])),
  whyNot: Type.Optional(Type.String()),
});
export type GrantPreview = Static<typeof GrantPreviewSchema>;

export const ActionPreviewSchema = Type.Object({ allow: GrantPreviewSchema, deny: GrantPreviewSchema });
export type ActionPreview = Static<typeof ActionPreviewSchema>;

export const ActionDecisionSchema = Type.Object({ decision: Type.Enum(["allow", "deny"]) }, closed);

export const ActionDecidedSchema = Type.Object({ grant: GrantSchema, effect: EffectSchema });
export type ActionDecided = Static<typeof ActionDecidedSchema>;

export const GrantListSchema = Type.Object({ grants: Type.Array(GrantSchema) });

const GIVE_UP = "Do not ask again or look for another way: say what you could not do.";

/** What the agent is told of a grant. Of all that a page chose, it has only the origin. */
export function grantNews(grant: Grant): News {
  const { state, refusal, effect } = grant;
  return { kind: state, text: `${subjectOf(grant)} ${fateOf(grant)}`, refusal, effect };
}

function subjectOf({ action, reason, refusal, effect, origin, access }: Grant): string {
  if (action) return `The action of ${effect} (${origin})`;
  if (reason !== undefined) return `Your request for ${refusal} (${origin})`;
  if (effect !== undefined) return `Permission for the action of ${effect} (${origin})`;
  return `Permission to ${access === "visit" ? "visit" : "load resources from"} ${origin}`;
}

function fateOf({ state, access, rule, action, withdrawnBy }: Grant): string {
  switch (state) {
    case "waiting":
      return 'waits for a person. Go on with other work, and a later result will have the decision. Or call "request_permission" again with "wait".';
    case "granted":
      if (action)
        return "was allowed for the rest of the lane, so later requests of it need no approval. Do not repeat that one.";
      if (rule === undefined)
        return `was granted. ${access === "visit" ? "Navigate there again." : "Load the page again."}`;
      return `was granted. The refused request was never sent, so do that step again.${rule.effect === "approve" ? " Each such request waits for a person to approve it." : ""}`;
    case "denied":
      return "was denied for the rest of the lane. Do not retry or look for another way: say what you could not do.";
    case "declined":
      return `was declined. ${GIVE_UP}`;
    case "withdrawn":
    case "revoked":
      if (withdrawnBy === undefined) return "has ended, because the lane went to another holder.";
      if (action)
        return `is no longer ${action.decision === "allow" ? "allowed" : "denied"} for the rest of the lane: a person withdrew that. Such requests are judged as they were before.`;
      return `has ended: a person withdrew the grant.${access === "visit" ? " Pages that used that origin were closed." : ""} ${GIVE_UP}`;
  }
}
