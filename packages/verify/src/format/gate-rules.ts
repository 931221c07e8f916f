import { type Static, Type } from "typebox";
import { DigestSchema } from "./digest.ts";
import { CapabilitySchema } from "./driver-protocol.ts";
import { IdSchema } from "./scenario.ts";
import { SubjectKindSchema } from "./subject.ts";

const Path = Type.String({ minLength: 1, description: "A path, from the folder of this file." });

const whichSubject = {
  kind: SubjectKindSchema,
  name: Type.Optional(
    Type.String({
      minLength: 1,
      description: "Its file or command as the run names it, or a driver's own name. Default: any.",
    }),
  ),
};

const scenarios = Type.Optional(Type.Array(IdSchema, { description: "Further scenarios that must pass." }));
const pins = Type.Optional(
  Type.Record(Type.String(), DigestSchema, {
    description: "Scenarios that must pass, each with its digest.",
  }),
);
const exercised = Type.Optional(
  Type.Array(
    Type.String({
      pattern: "^[a-z0-9][a-z0-9-]{0,79}/[a-z0-9][a-z0-9-]{0,79}$",
      description: 'SCENARIO/CHECK, like "storage-isolation/clipboard".',
    }),
    { description: "Checks that must have been exercised." },
  ),
);

const SubjectRuleSchema = Type.Object(
  {
    ...whichSubject,
    suites: Type.Optional(
      Type.Array(Type.String(), { description: "Suites that must pass. The default depends on the kind." }),
    ),
    scenarios,
    pins,
    capabilities: Type.Optional(
      Type.Array(CapabilitySchema, {
        minItems: 1,
        description: "Require only those scenarios of the suites that need no more than these.",
      }),
    ),
    exercised,
  },
  { additionalProperties: false },
);

const WaiverSchema = Type.Object(
  {
    subject: Type.Optional(
      Type.Object(whichSubject, { additionalProperties: false, description: "Default: every subject." }),
    ),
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
    subjects: Type.Optional(
      Type.Array(SubjectRuleSchema, { maxItems: 64, description: "What the runs must have tested." }),
    ),
    suites: Type.Optional(
      Type.Array(Type.String(), {
        description: "Suites that the target must pass. Default: core@2, or none beside subjects.",
      }),
    ),
    scenarios,
    pins,
    exercised,
    keys: Type.Optional(Type.Array(Path, { description: "Public keys, one of which must have signed." })),
    commit: Type.Optional(
      Type.String({
        pattern: "^([0-9a-fA-F]{7,64}|any)$",
        description: 'At least 7 digits of a commit, or "any". Default: the checkout\'s HEAD.',
      }),
    ),
    cleanTree: Type.Optional(Type.Boolean({ description: "Refuse uncommitted changes. Default: true." })),
    absentFiles: Type.Optional(
      Type.Enum(["none", "untracked", "any"], {
        description: "Which of a subject's files the checkout may lack. Default: untracked ones.",
      }),
    ),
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
    baseline: Type.Optional(
      Type.String({
        minLength: 1,
        description: "The path of a run, or a folder of runs, whose failures are known.",
      }),
    ),
    waivers: Type.Optional(Type.Array(WaiverSchema)),
  },
  { additionalProperties: false },
);

export type GateRulesFile = Static<typeof GateRulesSchema>;
export type Waiver = Static<typeof WaiverSchema>;
export type SubjectRule = Static<typeof SubjectRuleSchema>;
export type WhichSubject = Pick<SubjectRule, "kind" | "name">;
