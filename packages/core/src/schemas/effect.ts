import { type Static, Type } from "typebox";
import { RuleSchema } from "./rule.ts";

const ShownFieldSchema = Type.Object({
  name: Type.String(),
  value: Type.Optional(Type.String()),
  oneTime: Type.Optional(Type.Literal(true, { description: "A token or the like, new at each submission." })),
});
export type ShownField = Static<typeof ShownFieldSchema>;

export const EffectStateSchema = Type.Enum([
  "denied",
  "held",
  "not-sent",
  "in-flight",
  "unknown",
  "answered",
  "applied",
  "not-applied",
]);
export type EffectState = Static<typeof EffectStateSchema>;

const DecisionSchema = Type.Object({
  decision: Type.Enum(["approve", "deny", "applied", "not-applied", "different"]),
  by: Type.String(),
  at: Type.Number(),
});

/** An effect as the API and the lane record show it. */
export const EffectSchema = Type.Object({
  id: Type.String(),
  lane: Type.String(),
  epoch: Type.Integer({ minimum: 1 }),
  method: Type.String({ description: "The real method, or MESSAGE for a WebSocket message." }),
  sentAs: Type.Optional(
    Type.String({ description: "The method on the wire, if an override names another." }),
  ),
  url: Type.String({
    description: "The URL without its query's values, and with - for each token in its path.",
  }),
  action: Type.Optional(
    Type.String({
      description: "The method, the place with its ids as :id, and the fields that select the operation.",
    }),
  ),
  name: Type.Optional(Type.String({ description: "What a rule or a preset calls it." })),
  cause: Type.Optional(
    Type.String({ description: 'Like: clicked "Save" on "Edit post". The page chose the quoted words.' }),
  ),
  fields: Type.Optional(
    Type.Array(ShownFieldSchema, {
      description:
        "Its decoded fields. Most values are given only to those who decide it, while it is not settled.",
    }),
  ),
  warning: Type.Optional(Type.String({ description: "What an approver must know before approving it." })),
  state: EffectStateSchema,
  status: Type.Optional(Type.Integer({ description: "The server's status, if it answered." })),
  unheard: Type.Optional(Type.Literal(true, { description: "Its outcome did not reach whoever caused it." })),
  repeatable: Type.Optional(
    Type.Literal(true, {
      description: "It blocks no repeat: a rule says so, or it is the page's own chatter.",
    }),
  ),
  lapsesAt: Type.Optional(Type.Number({ description: "When it stops blocking repeats by itself." })),
  fix: Type.Optional(
    Type.Object(
      { preset: Type.Optional(Type.String()), rule: RuleSchema },
      {
        description:
          "If a read-only lane denied it: a preset that knows it as a read, and the narrowest rule for it.",
      },
    ),
  ),
  operations: Type.Optional(
    Type.Array(Type.String(), { description: "The GraphQL operations that it runs." }),
  ),
  reason: Type.Optional(Type.String({ description: "Why it is denied, not sent, unknown or unheard." })),
  decisions: Type.Optional(Type.Array(DecisionSchema)),
  heldUntil: Type.Optional(Type.Number({ description: "When an approval comes too late." })),
  createdAt: Type.Number({ description: "Milliseconds since 1970." }),
  changedAt: Type.Number({ description: "Milliseconds since 1970." }),
});
export type Effect = Readonly<Static<typeof EffectSchema>>;

