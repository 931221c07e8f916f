import { dsse } from "@sigstore/core";

/** A DSSE envelope. Runs and policies both travel in one, and the payload's type, which is signed, keeps them apart. */
export interface DsseEnvelope<PayloadType extends string = string> {
  payloadType: PayloadType;
  payload: string;
  signatures: { keyid?: string; sig: string }[];
}

export interface Signer {
  readonly keyId: string;
  sign(bytes: Uint8Array): Uint8Array;
}

export type SignatureCheck = (bytes: Uint8Array, signature: Uint8Array) => boolean;

export function sealEnvelope<PayloadType extends string>(
  payloadType: PayloadType,
  content: object,
  signer: Signer,
): DsseEnvelope<PayloadType> {
  const payload = Buffer.from(JSON.stringify(content));
  const sig = Buffer.from(signer.sign(dsse.preAuthEncoding(payloadType, payload))).toString("base64");
  return { payloadType, payload: payload.toString("base64"), signatures: [{ keyid: signer.keyId, sig }] };
}

/** Tries every signature: a `keyid` is only a hint, which anybody can write. */
export function hasSignature(envelope: DsseEnvelope, check: SignatureCheck): boolean {
  const payload = payloadOf(envelope);
  if (!payload) return false;
  const signed = dsse.preAuthEncoding(envelope.payloadType, payload);
  return envelope.signatures.some(({ sig }) => check(signed, fromBase64(sig) ?? Buffer.of()));
}

/** The payload's bytes, or nothing if it is not base64. It checks no signature. */
export function payloadOf(envelope: DsseEnvelope): Buffer | undefined {
  return fromBase64(envelope.payload);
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
