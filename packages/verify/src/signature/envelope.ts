import { type KeyObject, verify } from "node:crypto";
import { Type } from "typebox";
import { hasSignature, LaneproofError, parseJsonFile, parseShape, payloadOf } from "@laneproof/core";
import {
  type Envelope,
  EnvelopeSchema,
  RECORDS_PREDICATE_TYPE,
  RecordsStatementSchema,
  type Statement,
  StatementSchema,
} from "../format/manifest.ts";

export const MOST_MANIFEST_BYTES = 2 ** 20;

const TypedSchema = Type.Object({ predicateType: Type.String() });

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
