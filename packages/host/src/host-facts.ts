import { X509Certificate } from "node:crypto";
import type { HostFacts } from "@laneproof/core";
import { parseCertificates } from "./network-door/certificates.ts";
import { VERSION } from "./version.ts";

export function hostFacts({
  ca = [],
  headed = false,
}: {
  ca?: readonly string[];
  headed?: boolean;
}): HostFacts {
  return { version: VERSION, pid: process.pid, headed, ca: fingerprints(ca) };
}

/** One for each certificate in these PEM texts, however they are bundled or wrapped. */
export function fingerprints(ca: readonly string[]): string[] {
  return ca
    .flatMap((pem) => parseCertificates(pem, '"ca"'))
    .map((pem) => new X509Certificate(pem).fingerprint256);
}
