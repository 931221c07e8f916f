import { type Static, Type } from "typebox";

/** A field's key is cut to this length: each nested value repeats it, so a long one would multiply a body's size. */
export const MOST_KEY_CHARACTERS = 200;
export const MOST_ONLY = 200;

const Text = Type.String({ maxLength: 500 });

const ConditionsSchema = Type.Record(
  Type.String(),
  Type.Union([Text, Type.Number(), Type.Boolean(), Type.Array(Text, { minItems: 1, maxItems: 200 })], {
    description: 'A text, in which * stands for anything; a list of texts; true for "is there"; or false.',
  }),
  {
    maxProperties: 20,
    propertyNames: { minLength: 1, maxLength: MOST_KEY_CHARACTERS },
    description: 'Conditions by field, like { "action": "heartbeat" }. All must hold.',
  },
);
export type Conditions = Static<typeof ConditionsSchema>;

const OnlySchema = Type.Array(Type.String({ maxLength: MOST_KEY_CHARACTERS }), {
  maxItems: MOST_ONLY,
  description:
    'The only outermost fields that the query and the body, or the message, may have, like ["q", "page"].',
});

const closed = { additionalProperties: false };
const Marker = Type.String({ minLength: 1, maxLength: 500 });

const LookUpSchema = Type.Object(
  {
    url: Type.String({
      pattern: "^/(?![/\\\\])[^\\s#]{0,2000}$",
      description: 'A path on the same origin, like "/orders?customer={customer}".',
    }),
    from: Type.Optional(Marker),
    to: Type.Optional(Marker),
    find: Type.Optional(Marker),
    headers: Type.Optional(Type.Array(Type.String({ pattern: "^[A-Za-z0-9-]{1,64}$" }), { maxItems: 10 })),
  },
  { ...closed, description: "A page that shows whether the change was made." },
);

export const RuleSchema = Type.Object(
  {
    name: Type.Optional(
      Type.String({
        pattern: "^(?!\\s*$)[^\\u0000-\\u001f\\u007f-\\u009f]{1,100}$",
        description: 'What people see, like "Delete a post". Up to 100 characters, on one line.',
      }),
    ),
    note: Type.Optional(Type.String({ maxLength: 2000, description: "Why the rule is right." })),
    off: Type.Optional(Type.Boolean({ description: "True to have the rule ignored." })),
    method: Type.Optional(
      Type.String({
        pattern: "^([A-Za-z][A-Za-z-]{0,31}|\\*)$",
        description: 'One HTTP method, like "POST". Leave it out to match every method.',
      }),
    ),
    url: Type.String({
      minLength: 1,
      maxLength: 2000,
      description: 'A URLPattern, like "/api/*" or "https://shop.example/orders/:id".',
    }),
    query: Type.Optional(ConditionsSchema),
    body: Type.Optional(ConditionsSchema),
    headers: Type.Optional(ConditionsSchema),
    message: Type.Optional(ConditionsSchema),
    only: Type.Optional(OnlySchema),
    effect: Type.Enum(["read", "chatter", "change", "allow", "approve", "deny", "graphql"]),
    repeatable: Type.Optional(Type.Boolean({ description: "True if sending it twice does no harm." })),
    idempotencyKey: Type.Optional(Type.Boolean({ description: "True if the site honours Idempotency-Key." })),
    lookUp: Type.Optional(LookUpSchema),
  },
  closed,
);

export type WrittenRule = Static<typeof RuleSchema>;

