import { type Static, Type } from "typebox";
import { DigestSchema } from "./digest.ts";
import { CommitSchema, CustodySchema } from "./proof.ts";
import { IdSchema } from "./scenario.ts";
import { SubjectSchema } from "./subject.ts";

export const MANIFEST_FILE = "manifest.dsse.json";
export const PAYLOAD_TYPE = "application/vnd.in-toto+json";
export const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
export const PREDICATE_TYPE = "urn:laneproof:run:v1";
export const RECORDS_PREDICATE_TYPE = "urn:laneproof:lane-records:v1";

export const MOST_FILES = 1000;

export const EnvelopeSchema = Type.Object(
  {
    payloadType: Type.Literal(PAYLOAD_TYPE),
    payload: Type.String({ description: "The in-toto Statement, in base64." }),
    signatures: Type.Array(Type.Object({ keyid: Type.Optional(Type.String()), sig: Type.String() }), {
      maxItems: 16,
    }),
  },
  { description: "A DSSE envelope, signed with Ed25519." },
);

const Time = Type.String({
  pattern: "^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,9})?Z$",
  description: "An ISO 8601 time in UTC.",
});
const Ids = Type.Array(IdSchema, { minItems: 1, maxItems: MOST_FILES });

const SignerSchema = Type.Object({
  custody: CustodySchema,
  publicKey: Type.String({ description: "PEM. It says which key to ask for, and is never trusted." }),
  signedAt: Type.Optional(Type.String({ ...Time, description: "When, if it was after the run, in UTC." })),
});

const RunSchema = Type.Object({
  runId: Type.String(),
  startedAt: Time,
  finishedAt: Time,
  commit: CommitSchema,
  dirty: Type.Boolean(),
  target: Type.String(),
  subject: Type.Optional(SubjectSchema),
  suite: Type.Union([Type.String(), Type.Null()], { description: "Null if scenarios were chosen by id." }),
  seed: Type.Integer(),
  repeat: Type.Integer({ minimum: 1 }),
  policy: Type.Optional(
    Type.Object(
      { file: Type.String(), digest: DigestSchema },
      { description: "The policy that was proved: its path in the working folder, and its bytes' digest." },
    ),
  ),
  shard: Type.Optional(
    Type.Object(
      {
        index: Type.Integer({ minimum: 1, maximum: MOST_FILES }),
        total: Type.Integer({ minimum: 1, maximum: MOST_FILES }),
        plan: Ids,
      },
      { description: "Present in one part of a run. Its plan lists the scenarios of all parts." },
    ),
  ),
  mergedFrom: Type.Optional(
    Type.Array(Type.Object({ runId: Type.String(), seed: Type.Integer(), scenarios: Ids }), {
      maxItems: MOST_FILES,
      description: "The shards that this run was merged from. Their proofs keep their bytes and run ids.",
    }),
  ),
  planned: Type.Array(Type.Object({ id: IdSchema, scenarioDigest: DigestSchema }), {
    minItems: 1,
    maxItems: MOST_FILES,
  }),
  locations: Type.Optional(
    Type.Record(Type.String(), Type.Object({ file: Type.String(), line: Type.Integer({ minimum: 1 }) }), {
      description: "By scenario, where its findings are shown: a path from the root of the repository.",
    }),
  ),
  signer: SignerSchema,
});

const SubjectsSchema = Type.Array(
  Type.Object({
    name: Type.String({
      pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$",
      description: "The name of a file in the run's own folder, with no path.",
    }),
    digest: Type.Object({ sha256: Type.String({ pattern: "^[0-9a-f]{64}$" }) }),
  }),
  { maxItems: MOST_FILES },
);

export const StatementSchema = Type.Object({
  _type: Type.Literal(STATEMENT_TYPE),
  subject: SubjectsSchema,
  predicateType: Type.Literal(PREDICATE_TYPE),
  predicate: RunSchema,
});

/** What `sign` writes for a folder of lane records. */
export const RecordsStatementSchema = Type.Object({
  _type: Type.Literal(STATEMENT_TYPE),
  subject: SubjectsSchema,
  predicateType: Type.Literal(RECORDS_PREDICATE_TYPE),
  predicate: Type.Object({ signer: SignerSchema }),
});

export type Envelope = Static<typeof EnvelopeSchema>;
export type Statement = Static<typeof StatementSchema> | Static<typeof RecordsStatementSchema>;
export type Run = Static<typeof RunSchema>;
export type Signer = Static<typeof SignerSchema>;
export type Shard = Pick<NonNullable<Run["shard"]>, "index" | "total">;
