import { type Static, Type } from "typebox";
import { DigestSchema } from "./digest.ts";
import { CommitSchema, CustodySchema } from "./proof.ts";
import { IdSchema } from "./scenario.ts";

export const MANIFEST_FILE = "manifest.dsse.json";
export const PAYLOAD_TYPE = "application/vnd.in-toto+json";
export const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
export const PREDICATE_TYPE = "urn:laneproof:run:v1";

const MOST_FILES = 1000;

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

const RunSchema = Type.Object({
  runId: Type.String(),
  startedAt: Type.String({ description: "An ISO 8601 time in UTC." }),
  finishedAt: Type.String({ description: "An ISO 8601 time in UTC." }),
  commit: CommitSchema,
  dirty: Type.Boolean(),
  target: Type.String(),
  suite: Type.Union([Type.String(), Type.Null()], { description: "Null if scenarios were chosen by id." }),
  seed: Type.Integer(),
  repeat: Type.Integer({ minimum: 1 }),
  planned: Type.Array(Type.Object({ id: IdSchema, scenarioDigest: DigestSchema }), {
    minItems: 1,
    maxItems: MOST_FILES,
  }),
  signer: Type.Object({
    custody: CustodySchema,
    publicKey: Type.String({ description: "PEM. It says which key to ask for, and is never trusted." }),
  }),
});

export const StatementSchema = Type.Object({
  _type: Type.Literal(STATEMENT_TYPE),
  subject: Type.Array(
    Type.Object({
      name: Type.String({
        pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$",
        description: "The name of a file in the run's own folder, with no path.",
      }),
      digest: Type.Object({ sha256: Type.String({ pattern: "^[0-9a-f]{64}$" }) }),
    }),
    { maxItems: MOST_FILES },
  ),
  predicateType: Type.Literal(PREDICATE_TYPE),
  predicate: RunSchema,
});

export type Envelope = Static<typeof EnvelopeSchema>;
export type Statement = Static<typeof StatementSchema>;
export type Run = Static<typeof RunSchema>;
