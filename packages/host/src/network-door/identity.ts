import { createHash, createPublicKey, generateKeyPairSync } from "node:crypto";

const DAY_MS = 86_400_000;

/** The key and self-signed certificate that a host's doors show the browser for every server. They live in memory only. */
export interface DoorIdentity {
  readonly key: string;
  /** The value for Chromium's `--ignore-certificate-errors-spki-list`. */
  readonly spkiHash: string;
  /** It is made at the first call: the library is slow to load, and the browser can start without it. */
  certificate(): Promise<string>;
}

export function createDoorIdentity(): DoorIdentity {
  const keyPair = generateKeyPairSync("ec", {
    namedCurve: "P-256",
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  });
  let certificate: Promise<string> | undefined;
  return {
    key: keyPair.privateKey,
    spkiHash: spkiHashOf(keyPair.publicKey),
    certificate: () => (certificate ??= selfSigned(keyPair)),
  };
}

async function selfSigned(keyPair: { privateKey: string; publicKey: string }): Promise<string> {
  const { generate } = await import("selfsigned");
  const { cert } = await generate([{ name: "commonName", value: "laneproof network door" }], {
    keyPair,
    keyType: "ec",
    curve: "P-256",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - DAY_MS),
    notAfterDate: new Date(Date.now() + 365 * DAY_MS),
  });
  return cert;
}

/** Of a public key or a certificate, as PEM. */
export function spkiHashOf(pem: string): string {
  const spki = createPublicKey(pem).export({ type: "spki", format: "der" });
  return createHash("sha256").update(spki).digest("base64");
}
