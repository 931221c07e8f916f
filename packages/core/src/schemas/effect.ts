import { type Static, Type } from "typebox";
import { RuleSchema } from "./rule.ts";

const ShownFieldSchema = Type.Object({
  name: Type.String(),
  value: Type.Optional(Type.String()),
  oneTime: Type.Optional(Type.Literal(true, { description: "A token or the like, new at each submission." })),
  unlikeToken: Type.Optional(Type.Literal(true, { description: "It has a token's name, but no such value." })),
  selects: Type.Optional(Type.Literal(true, { description: "It chooses the operation." })),
  inQuery: Type.Optional(Type.Literal(true)),
  input: Type.Optional(
    Type.Enum(["changed", "hidden"], { description: "What its page says of the form's input of that name." }),
  ),
  file: Type.Optional(Type.Object({ name: Type.String(), bytes: Type.Integer() })),
  cut: Type.Optional(Type.Integer({ description: "How many characters of its value are not shown." })),
  omitted: Type.Optional(Type.Integer({ description: "It is no field, and stands for this many others." })),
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


const complete = Type.Boolean({ description: "False if something other than a credential was left out." });

/** A held request as an approver sees it. It is kept in memory while the request is held, and never stored. */
export const HeldRequestSchema = Type.Object({
  url: Type.String({ description: "The whole URL, with credentials masked." }),
  body: Type.String({ description: "The body with credentials masked, or a note on why it is not shown." }),
  complete,
  fields: Type.Array(ShownFieldSchema, { description: "Up to 1,000 fields of 20,000 characters." }),
});
export type HeldRequest = Static<typeof HeldRequestSchema>;

const HeldSummarySchema = Type.Object({
  place: Type.String({ description: "The URL up to its query, with credentials masked." }),
  body: Type.Optional(Type.String({ description: "The start of a body that has no fields." })),
  cut: Type.Optional(Type.Integer({ description: "How many more characters that body has." })),
  complete,
});
export type HeldSummary = Static<typeof HeldSummarySchema>;

const SiteLinkSchema = Type.Object(
  {
    url: Type.String(),
    shows: Type.Enum(["look-up", "page", "origin"]),
    find: Type.Optional(Type.String({ description: "The text that its rule's look-up looks for there." })),
  },
  { description: "An address that only reads, at which a person can see whether it was applied." },
);
export type SiteLink = Static<typeof SiteLinkSchema>;

/** An effect with all that it takes to decide it. Once it is settled, only `title` is left of that. */
export const OpenEffectSchema = Type.Object({
  ...EffectSchema.properties,
  title: Type.String({ description: "Its name, or else the site's own words for it." }),
  laneName: Type.Optional(Type.String()),
  gesture: Type.Optional(Type.String({ description: "The same for all that one input has caused." })),
  chatter: Type.Optional(
    Type.Literal(true, { description: "The page sends it by itself, and it has no sign of a real change." }),
  ),
  site: Type.Optional(SiteLinkSchema),
  held: Type.Optional(HeldSummarySchema),
  queued: Type.Optional(
    Type.Integer({ description: "While it is held: how many more requests to its origin wait in the browser." }),
  ),
});
export type OpenEffect = Readonly<Static<typeof OpenEffectSchema>>;
