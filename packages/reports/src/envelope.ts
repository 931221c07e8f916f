import { type KeyObject, sign, verify } from "node:crypto";
import { LaneproofError, parseJsonFile } from "@laneproof/core";
import { dsse } from "@sigstore/core";
import {
  type Envelope,
  EnvelopeSchema,
  PAYLOAD_TYPE,
  type Statement,
  StatementSchema,
} from "./format/manifest.ts";
import { keyId } from "./keys.ts";

export const MOST_MANIFEST_BYTES = 2 ** 20;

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
  return parseJsonFile(StatementSchema, payload, "The statement", { strict: true });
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
