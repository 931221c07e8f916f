import { type KeyObject, sign, verify } from "node:crypto";
import { LaneproofError, parseJsonFile, parseShape } from "@laneproof/core";
import { dsse } from "@sigstore/core";
import { Type } from "typebox";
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
  const payload = Buffer.from(JSON.stringify(statement));
  const sig = sign(null, dsse.preAuthEncoding(PAYLOAD_TYPE, payload), privateKey).toString("base64");
  return {
    payloadType: PAYLOAD_TYPE,
    payload: payload.toString("base64"),
    signatures: [{ keyid: keyId(privateKey), sig }],
  };
}

export function parseEnvelope(bytes: Uint8Array): Envelope {
  return parseJsonFile(EnvelopeSchema, bytes, "The envelope", { strict: true });
}

export function statementOf(envelope: Envelope): Statement {
  const payload = fromBase64(envelope.payload);
  if (!payload) throw new LaneproofError("INVALID", "The envelope's payload is not base64.");
  const typed = parseJsonFile(TypedSchema, payload, "The statement", { strict: true });
  return typed.predicateType === RECORDS_PREDICATE_TYPE
    ? parseShape(RecordsStatementSchema, typed, "The statement")
    : parseShape(StatementSchema, typed, "The statement");
}

/** Tries every signature: a `keyid` is only a hint, which anybody can write. */
export function isSignedBy(envelope: Envelope, publicKey: KeyObject): boolean {
  const payload = fromBase64(envelope.payload);
  if (!payload) return false;
  const signed = dsse.preAuthEncoding(envelope.payloadType, payload);
  return envelope.signatures.some(({ sig }) =>
    verify(null, signed, publicKey, fromBase64(sig) ?? Buffer.of()),
  );
}

/** DSSE allows both alphabets. Node's decoder also skips what it does not know, which would hide a change. */
function fromBase64(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, "base64");
  const urlSafe = text
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replace(/={1,2}$/, "");
  return bytes.toString("base64url") === urlSafe ? bytes : undefined;
}
