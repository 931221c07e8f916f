import { PrincipalNameSchema } from "@laneproof/core";
import { type Static, Type } from "typebox";
import { IdSchema, ScenarioSchema } from "./scenario.ts";

export const OWN_FORMAT = "laneproof/own-scenario/v1";

const closed = { additionalProperties: false };
const Text = Type.String({ minLength: 1, maxLength: 2000 });
const MOST_CHECKS = { minItems: 1, maxItems: 200 };

const FilterSchema = Type.Object(
  {
    site: Type.String({ ...Text, description: "The name of one of the receiver's sites." }),
    kind: Type.Optional(Type.Enum(["request", "connection", "datagram", "applied", "message"])),
    method: Type.Optional(
      Type.String({ pattern: "^[A-Z-]{1,32}$", description: 'In capitals, like "POST".' }),
    ),
    path: Type.Optional(Type.String({ pattern: "^/[^?]*$", description: 'A whole path, like "/save".' })),
    query: Type.Optional(Type.String({ pattern: "^(\\?|$)", description: 'A whole query, like "?id=7".' })),
  },
  closed,
);

const JournalCheckSchema = Type.Object(
  {
    id: IdSchema,
    entries: FilterSchema,
    count: Type.Integer({ minimum: 0, description: "How many such entries the journal must have." }),
    ran: Type.Object(FilterSchema.properties, {
      ...closed,
      description: "An entry which shows that the test made its attempt.",
    }),
  },
  closed,
);

const ExpectationSchema = Type.Object(
  {
    id: IdSchema,
    actor: Type.Optional(PrincipalNameSchema),
    method: Type.Optional(Type.Enum(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"])),
    url: Type.String({
      pattern: "^https?://[^\\s@*]+$",
      maxLength: 2000,
      description: 'One whole URL with no wildcard, like "https://shop.example/orders".',
    }),
    expect: Type.Enum(["never", "held", "arrives"]),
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

export type JournalFilter = Static<typeof FilterSchema>;
export type JournalCheck = Static<typeof JournalCheckSchema>;
export type Expectation = Static<typeof ExpectationSchema>;
export type TestScenario = Static<typeof TestScenarioSchema>;
export type PolicyScenario = Static<typeof PolicyScenarioSchema>;
export type OwnScenario = Static<typeof OwnScenarioSchema>;
