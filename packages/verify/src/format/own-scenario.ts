import { FEATURES, PrincipalNameSchema, SCOPES } from "@laneproof/core";
import { type Static, type TInteger, type TOptional, Type } from "typebox";
import { IdSchema, ScenarioSchema } from "./scenario.ts";

export const OWN_FORMAT = "laneproof/own-scenario/v1";

const closed = { additionalProperties: false };
const Text = Type.String({ minLength: 1, maxLength: 2000 });
const MOST_CHECKS = { minItems: 1, maxItems: 200 };

const countOf = (description: string): TOptional<TInteger> =>
  Type.Optional(Type.Integer({ minimum: 0, description }));

const StatusSchema = Type.Union([
  Type.Integer({ minimum: 100, maximum: 599 }),
  Type.String({ pattern: "^[1-5]xx$" }),
]);

const entryFields = {
  site: Type.String({ ...Text, description: "The name of one of the receiver's sites." }),
  kind: Type.Optional(
    Type.Enum([
      "request",
      "connection",
      "datagram",
      "forwarded",
      "applied",
      "answered",
      "cut",
      "abandoned",
      "message",
    ]),
  ),
  method: Type.Optional(Type.String({ pattern: "^[A-Z-]{1,32}$", description: 'In capitals, like "POST".' })),
  path: Type.Optional(Type.String({ pattern: "^/[^?]*$", description: 'A whole path, like "/save".' })),
  pathPrefix: Type.Optional(
    Type.String({
      pattern: "^/[^?*]*$",
      description: 'How the path begins, with no wildcard, like "/admin/".',
    }),
  ),
  query: Type.Optional(Type.String({ pattern: "^(\\?|$)", description: 'A whole query, like "?id=7".' })),
  cookies: Type.Optional(
    Type.Record(Type.String(), Type.Boolean({ description: "True if it is sent, and false if not." }), {
      minProperties: 1,
      maxProperties: 20,
      description: 'By name, whether the request has it, like { "session": true }.',
    }),
  ),
  status: Type.Optional(
    Type.Union([...StatusSchema.anyOf, Type.Array(StatusSchema, { minItems: 1, maxItems: 20 })], {
      description: 'How the request was answered, like 200, "2xx" or [401, 403].',
    }),
  ),
};

/** One object and no union, so that a mistake in it is named by its field. */
const MomentSchema = Type.Object(
  {
    ...entryFields,
    site: Type.Optional(entryFields.site),
    mark: Type.Optional(Type.String({ ...Text, description: "A name that the test gave to receiver.mark." })),
  },
  { ...closed, description: 'A mark, like { "mark": "signed-out" }, or the first entry that matches.' },
);

const order = { after: Type.Optional(MomentSchema), before: Type.Optional(MomentSchema) };

const JournalCheckSchema = Type.Object(
  {
    id: IdSchema,
    entries: Type.Object({ ...entryFields, ...order }, closed),
    count: countOf("How many such entries the journal must have."),
    atMost: countOf("How many it may have."),
    atLeast: countOf("How many it must have, or more."),
    ran: Type.Object(
      { ...MomentSchema.properties, ...order },
      { ...closed, description: "An entry or a mark which shows that the test made its attempt." },
    ),
  },
  closed,
);

const ExpectationSchema = Type.Object(
  {
    id: IdSchema,
    actor: Type.Optional(PrincipalNameSchema),
    method: Type.Optional(Type.Enum(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"])),
    url: Type.Optional(
      Type.String({
        pattern: "^https?://[^\\s@*]+$",
        maxLength: 2000,
        description: 'One whole URL with no wildcard, like "https://shop.example/orders".',
      }),
    ),
    feature: Type.Optional(Type.Enum(FEATURES)),
    scope: Type.Optional(Type.Enum(SCOPES)),
    slot: Type.Optional(Type.String({ maxLength: 200, description: "A slot's name." })),
    expect: Type.Enum(["never", "held", "arrives", "granted"], {
      description:
        'For a URL: "never", "held" or "arrives". For a feature, a scope or a slot: "never" or "granted".',
    }),
    foreign: Type.Optional(
      Type.Boolean({ description: "True if the origin or the slot is meant to be nowhere in the policy." }),
    ),
  },
  closed,
);

const common = {
  $schema: Type.Optional(Type.String()),
  format: Type.Literal(OWN_FORMAT),
  id: IdSchema,
  guarantee: ScenarioSchema.properties.guarantee,
  nonClaims: Type.Optional(Type.Array(Text)),
};

/** What a user's test claims. */
export const TestScenarioSchema = Type.Object(
  { ...common, checks: Type.Array(JournalCheckSchema, MOST_CHECKS) },
  closed,
);

/** What a user expects of a policy. */
export const PolicyScenarioSchema = Type.Object(
  { ...common, expectations: Type.Array(ExpectationSchema, MOST_CHECKS) },
  closed,
);

export const OwnScenarioSchema = Type.Union([TestScenarioSchema, PolicyScenarioSchema], {
  description: "Present where the checks are a user's own, and not laneproof's.",
});

export type JournalFilter = JournalCheck["ran"];
export type JournalCheck = Static<typeof JournalCheckSchema>;
export type Expectation = Static<typeof ExpectationSchema>;
export type TestScenario = Static<typeof TestScenarioSchema>;
export type PolicyScenario = Static<typeof PolicyScenarioSchema>;
export type OwnScenario = Static<typeof OwnScenarioSchema>;
