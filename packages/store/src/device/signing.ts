import { createHash, createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import type { SignatureCheck, Signer } from "@laneproof/core";
import type { Device } from "./device.ts";

/** What comes before the 32-byte seed in the PKCS #8 form of an Ed25519 key (RFC 8410). */
const ED25519_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

/** The key with which a device signs the policy that it administers. It is under the device's custody. */
export function policyKeyOf(device: Device): KeyObject {
  const key = Buffer.concat([ED25519_PREFIX, device.key("policy")]);
  return createPrivateKey({ key, format: "der", type: "pkcs8" });
}

export function signerOf(privateKey: KeyObject): Signer {
  const der = createPublicKey(privateKey).export({ type: "spki", format: "der" });
  return {
    keyId: `sha256:${createHash("sha256").update(der).digest("hex")}`,
    sign: (bytes) => sign(null, bytes, privateKey),
  };
}

/** Takes either half of the key, or its PEM. */
export function signatureCheckOf(key: KeyObject | string): SignatureCheck {
  return (bytes, signature) => verify(null, bytes, key, signature);
}
