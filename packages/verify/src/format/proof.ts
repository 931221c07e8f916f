import { PolicySchema } from "@laneproof/core";
import { type Static, Type } from "typebox";
import { ProvedConfigurationSchema } from "./configuration.ts";
import { DigestSchema } from "./digest.ts";
import { BrowserSchema, EvidenceSchema } from "./evidence.ts";
import { OwnScenarioSchema } from "./own-scenario.ts";
import { IdSchema, ScenarioSchema } from "./scenario.ts";

export const PROOF_FORMAT = "laneproof/proof/v1";
export const PROOF_SUFFIX = "-proof.json";

const TraceId = Type.String({ pattern: "^[0-9a-f]{32}$" });
const Pointers = Type.Array(Type.String(), { description: "JSON Pointers into this file." });

export const CommitSchema = Type.Union([Type.String({ pattern: "^[0-9a-f]{40,64}$" }), Type.Null()], {
  description: "HEAD of the working folder, or null outside a git checkout.",
});

export const CustodySchema = Type.Enum(["throwaway", "file", "environment"], {
  description: "Where the signing key was: made for this run and dropped, in a file, or in a variable.",
});

const EnvironmentSchema = Type.Object({
  commit: CommitSchema,
  dirty: Type.Boolean({ description: "Whether the checkout had uncommitted changes." }),
  platform: Type.String(),
  versions: Type.Record(Type.String(), Type.String()),
  browser: Type.Union([BrowserSchema, Type.Null()], { description: "Null if no browser started." }),
  keyCustody: CustodySchema,
  hostKeyCustody: Type.Optional(
    Type.Enum(["keyring", "file"], {
      description: "Where the hosts' device keys were: the system's keyring, or a 0600 file.",
    }),
  ),
});

const PatchSchema = Type.Object(
  {
    id: IdSchema,
    digest: DigestSchema,
    edits: Type.Array(Type.Object({ file: Type.String(), replace: Type.String(), with: Type.String() })),
  },
  { description: "How the guard was taken out of the built package. The digest is that of the edits." },
);

const ControlSchema = Type.Object({
  kind: Type.Optional(
    Type.Enum(["guard-removed", "bare-browser", "not-asked"], {
      description: "How the system came to lack the protection. laneproof 0.1 did not record it.",
    }),
  ),
  patch: Type.Optional(PatchSchema),
  removes: Type.String({ description: "The protection that this control goes without." }),
  traceId: TraceId,
  evidence: EvidenceSchema,
});

const AttemptSchema = Type.Object({
  seed: Type.Integer(),
  traceId: TraceId,
  evidence: EvidenceSchema,
  controls: Type.Array(ControlSchema),
});

const CheckResultSchema = Type.Object({
  id: IdSchema,
  required: Type.Boolean(),
  witness: Type.Optional(
    Type.Enum(["receiver", "database", "operating-system", "system-under-test", "file"], {
      description: "Whose word the result rests on. laneproof 0.1 did not record it.",
    }),
  ),
  result: Type.Enum(["holds", "broken", "not-exercised", "observed"], {
    description: "An observed check was met, but no real control can break it, so it is not counted.",
  }),
  control: Type.Enum(["fired", "silent"]),
  offered: Type.Optional(Type.Boolean({ description: "False where the target never promised it." })),
  finding: Type.String({ description: "What the evidence shows, as a sentence." }),
  evidence: Pointers,
  controlFinding: Type.String(),
  controlEvidence: Pointers,
});

const ProvedPolicySchema = Type.Object(
  {
    digest: DigestSchema,
    at: Type.Integer({
      description: "The moment at which its expiries were judged, in milliseconds since 1970.",
    }),
    written: PolicySchema,
    checked: Type.Optional(
      Type.Literal(true, {
        description:
          "The user's expectations were checked for names that the policy lacks. laneproof 0.1 did not do that.",
      }),
    ),
  },
  { description: "The policy from which the cases were derived." },
);

export const ProofSchema = Type.Object({
  format: Type.Literal(PROOF_FORMAT),
  id: IdSchema,
  verdict: Type.Enum(["pass", "fail", "inconclusive", "not-run"]),
  reason: Type.String({ description: "Why the verdict is what it is." }),
  traceId: Type.Union([TraceId, Type.Null()], {
    description: "The trace of the attempt that decided the verdict, or null if none ran.",
  }),
  guarantee: ScenarioSchema.properties.guarantee,
  parameters: ScenarioSchema.properties.parameters,
  nonClaims: ScenarioSchema.properties.nonClaims,
  scenarioVersion: ScenarioSchema.properties.version,
  scenarioDigest: DigestSchema,
  own: Type.Optional(OwnScenarioSchema),
  policy: Type.Optional(ProvedPolicySchema),
  configuration: Type.Optional(ProvedConfigurationSchema),
  listedOnly: Type.Optional(
    Type.Literal(true, {
      description: "A task for an agent, in a run that had none. It counts for nothing.",
    }),
  ),
  notOffered: Type.Optional(
    Type.Literal(true, { description: "It was not run, because the host lacks a capability that it needs." }),
  ),
  runId: Type.String(),
  target: Type.String(),
  repeat: Type.Integer({ minimum: 1, description: "How many attempts were planned." }),
  environment: EnvironmentSchema,
  checks: Type.Array(CheckResultSchema),
  attempts: Type.Array(AttemptSchema),
});

export type Proof = Static<typeof ProofSchema>;
export type ProvedPolicy = Static<typeof ProvedPolicySchema>;
export type Verdict = Proof["verdict"];
export type Attempt = Static<typeof AttemptSchema>;
export type CheckResult = Static<typeof CheckResultSchema>;
export type Witness = NonNullable<CheckResult["witness"]>;
export type ControlRun = Attempt["controls"][number];
export type ControlKind = NonNullable<ControlRun["kind"]>;
export type Environment = Static<typeof EnvironmentSchema>;

export function proofFileName(id: string): string {
  return `${id}${PROOF_SUFFIX}`;
}
