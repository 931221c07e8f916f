import { type Static, Type } from "typebox";
import { DigestSchema } from "./digest.ts";
import { IdSchema } from "./scenario.ts";

const Path = Type.String({ minLength: 1, description: "A path, from the folder of this file." });

const WaiverSchema = Type.Object(
  {
    scenario: IdSchema,
    checks: Type.Optional(
      Type.Array(IdSchema, {
        minItems: 1,
        description: "Waive only these checks, and not the whole scenario.",
      }),
    ),
    reason: Type.String({ pattern: "\\S", description: "Why the release may go without it." }),
    expires: Type.String({
      pattern: "^\\d{4}-\\d\\d-\\d\\d$",
      description: "The last day on which it holds, in UTC, as in 2030-01-31.",
    }),
  },
  { additionalProperties: false },
);

export const GateRulesSchema = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    format: Type.Literal("laneproof/gate-rules/v1"),
    suites: Type.Optional(
      Type.Array(Type.String(), { description: "Suites that must pass. Default: core@2." }),
    ),
    scenarios: Type.Optional(Type.Array(IdSchema, { description: "Further scenarios that must pass." })),
    pins: Type.Optional(
      Type.Record(Type.String(), DigestSchema, {
        description: "Scenarios that must pass, each with its digest.",
      }),
    ),
    keys: Type.Optional(Type.Array(Path, { description: "Public keys, one of which must have signed." })),
    commit: Type.Optional(
      Type.String({
        pattern: "^([0-9a-fA-F]{7,64}|any)$",
        description: 'At least 7 digits of a commit, or "any". Default: the checkout\'s HEAD.',
      }),
    ),
    cleanTree: Type.Optional(Type.Boolean({ description: "Refuse uncommitted changes. Default: true." })),
    policy: Type.Optional(
      Type.String({
        minLength: 1,
        description: "The policy being released: its path, or its sha256: digest.",
      }),
    ),
    target: Type.Optional(Type.String({ description: "Default: laneproof." })),
    maxAgeHours: Type.Optional(Type.Number({ exclusiveMinimum: 0, description: "Default: 168, a week." })),
    minRepeat: Type.Optional(
      Type.Integer({ minimum: 1, description: "Attempts at each scenario. Default: 1." }),
    ),
    waivers: Type.Optional(Type.Array(WaiverSchema)),
  },
  { additionalProperties: false },
);

export type GateRulesFile = Static<typeof GateRulesSchema>;
export type Waiver = Static<typeof WaiverSchema>;
