import { type Static, Type } from "typebox";
import { sha256 } from "./digest.ts";
import { CapabilitySchema } from "./driver-protocol.ts";

export const IdSchema = Type.String({
  pattern: "^[a-z0-9][a-z0-9-]{0,79}$",
  description: "Up to 80 lowercase letters, digits and hyphens.",
});

const Sentence = Type.String({ minLength: 1 });

export const ScenarioSchema = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    format: Type.Literal("laneproof/scenario/v1"),
    id: IdSchema,
    version: Type.Optional(
      Type.Integer({
        minimum: 1,
        description: "Raised whenever the scenario or one of its checks changes. Default: 1.",
      }),
    ),
    guarantee: Type.String({ minLength: 1, description: "What must hold, in one sentence." }),
    capabilities: Type.Optional(
      Type.Array(CapabilitySchema, {
        minItems: 1,
        description: "What a host must have to take it. Without this, it runs only on laneproof.",
      }),
    ),
    parameters: Type.Record(Type.String(), Type.Union([Type.Number(), Type.String(), Type.Boolean()]), {
      description: "Values that the probe and the checks read.",
    }),
    requiredChecks: Type.Array(IdSchema, {
      minItems: 1,
      uniqueItems: true,
      description: "The checks that must hold. A control must break each, unless it is only observed.",
    }),
    observedOnly: Type.Optional(
      Type.Array(IdSchema, {
        uniqueItems: true,
        description:
          "Checks that no real control can break. They are shown as observations, and not counted.",
      }),
    ),
    nonClaims: Type.Array(Sentence, { minItems: 1, description: "What a pass does not establish." }),
  },
  { additionalProperties: false },
);

export type Scenario = Static<typeof ScenarioSchema>;
export type Parameters = Scenario["parameters"];

export const SuiteSchema = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    format: Type.Literal("laneproof/suite/v1"),
    name: IdSchema,
    version: Type.Integer({ minimum: 1 }),
    description: Sentence,
    scenarios: Type.Array(IdSchema, { minItems: 1, uniqueItems: true }),
  },
  { additionalProperties: false },
);

export type Suite = Static<typeof SuiteSchema>;

/** The digest of what a scenario says. Key order, layout and an editor's `$schema` hint do not change it. */
export function scenarioDigest({ $schema: _hint, ...scenario }: Scenario): string {
  return digestOfJson(scenario);
}

export function digestOfJson(value: object): string {
  return `sha256:${sha256(JSON.stringify(value, withSortedKeys))}`;
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)));
}
