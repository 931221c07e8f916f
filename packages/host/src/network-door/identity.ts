import { createHash, X509Certificate } from "node:crypto";
import { generate } from "selfsigned";

const DAY_MS = 86_400_000;

/** The self-signed certificate that a host's doors show the browser for every server. It lives in memory only. */
export interface DoorIdentity {
  readonly key: string;
  readonly cert: string;
  /** The value for Chromium's `--ignore-certificate-errors-spki-list`. */
  readonly spkiHash: string;
}

export async function createDoorIdentity(): Promise<DoorIdentity> {
  const { private: key, cert } = await generate([{ name: "commonName", value: "laneproof network door" }], {
    keyType: "ec",
    curve: "P-256",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - DAY_MS),
    notAfterDate: new Date(Date.now() + 365 * DAY_MS),
  });
  return { key, cert, spkiHash: spkiHashOf(cert) };
}

export function spkiHashOf(cert: string): string {
  const spki = new X509Certificate(cert).publicKey.export({ type: "spki", format: "der" });
  return createHash("sha256").update(spki).digest("base64");
}
