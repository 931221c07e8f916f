import { type Static, Type } from "typebox";
import { RuleSchema } from "./rule.ts";

const Time = Type.Number({ description: "Milliseconds since 1970." });

const DecidedActionSchema = Type.Object(
  {
    decision: Type.Enum(["allow", "deny"]),
    text: Type.String({ description: "As an effect's `action`." }),
    name: Type.Optional(Type.String({ description: "What a rule or a preset calls it." })),
    operations: Type.Optional(Type.Array(Type.String(), { description: "Its GraphQL operations." })),
  },
  { description: "The action that a person allowed or denied, from a held request." },
);

/** A change to an open lane's terms that its agent asked for, or that a person made unasked, and what became of it. */
export const GrantSchema = Type.Object({
  id: Type.String(),
  lane: Type.String(),
  holder: Type.String({ description: "Who asked, or the agent that had the lane." }),
  refusal: Type.Optional(Type.String({ description: "The id of the refusal, as its holder heard it." })),
  effect: Type.Optional(Type.String({ description: "The held or refused effect that a person began from." })),
  state: Type.Enum(["waiting", "granted", "denied", "declined", "withdrawn", "revoked"], {
    description:
      "`granted` and `denied` (an action) are in force. `withdrawn`: the lane ended or was handed on before a decision. `revoked`: it was in force until the lane was handed on, or until `withdrawnBy` withdrew it.",
  }),
  origin: Type.String(),
  access: Type.Optional(
    Type.Enum(["resources", "visit"], { description: "What the lane lacks on that origin, if anything." }),
  ),
  rule: Type.Optional(RuleSchema),
  action: Type.Optional(DecidedActionSchema),
  allows: Type.String({ description: "What it allows, or denies, in words." }),
  warning: Type.Optional(Type.String({ description: "What a person must know before granting it." })),
  reason: Type.Optional(Type.String({ description: "If the agent asked: its own words, which decide nothing." })),
  createdAt: Time,
  decidedBy: Type.Optional(Type.String()),
  decidedAt: Type.Optional(Time),
  withdrawnBy: Type.Optional(Type.String()),
  withdrawnAt: Type.Optional(Time),
});
export type Grant = Readonly<Static<typeof GrantSchema>>;

export function isInForce({ state }: Grant): boolean {
  return state === "granted" || state === "denied";
}
