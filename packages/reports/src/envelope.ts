import { type KeyObject, sign, verify } from "node:crypto";
import { Type } from "typebox";
import {
  hasSignature,
  LaneproofError,
  parseJsonFile,
  parseShape,
  payloadOf,
  sealEnvelope,
} from "@laneproof/core";
import {
  type Envelope,
  EnvelopeSchema,
  PAYLOAD_TYPE,
  RECORDS_PREDICATE_TYPE,
  RecordsStatementSchema,
  type Statement,
  StatementSchema,
} from "./format/manifest.ts";
import { keyId } from "./keys.ts";

export const MOST_MANIFEST_BYTES = 2 ** 20;

const TypedSchema = Type.Object({ predicateType: Type.String() });

export function seal(statement: Statement, privateKey: KeyObject): Envelope {
  return sealEnvelope(PAYLOAD_TYPE, statement, {
    keyId: keyId(privateKey),
    sign: (bytes) => sign(null, bytes, privateKey),
  });
}

export function parseEnvelope(bytes: Uint8Array): Envelope {
  return parseJsonFile(EnvelopeSchema, bytes, "The envelope", { strict: true });
}

export function statementOf(envelope: Envelope): Statement {
  const payload = payloadOf(envelope);
  if (!payload) throw new LaneproofError("INVALID", "The envelope's payload is not base64.");
  const typed = parseJsonFile(TypedSchema, payload, "The statement", { strict: true });
  return typed.predicateType === RECORDS_PREDICATE_TYPE
    ? parseShape(RecordsStatementSchema, typed, "The statement")
    : parseShape(StatementSchema, typed, "The statement");
}

export function isSignedBy(envelope: Envelope, publicKey: KeyObject): boolean {
  return hasSignature(envelope, (bytes, signature) => verify(null, bytes, publicKey, signature));
}
