import { X509Certificate } from "node:crypto";
import type { HostFacts } from "@laneproof/core";
import { parseCertificates } from "../http/certificates.ts";
import { digestOf } from "../runtime/token.ts";
import { VERSION } from "../runtime/version.ts";

/** These choose the shared browser and the collector of traces, so they cannot differ from lane to lane. */
const HOST_WIDE = [
  "LANEPROOF_BROWSER",
  "LANEPROOF_NO_SANDBOX",
  "OTEL_EXPORTER_OTLP_ENDPOINT",
  "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
  "OTEL_SERVICE_NAME",
];

export function hostFacts(
  { headed = false, onDemand = false }: { headed?: boolean; onDemand?: boolean },
  ca: readonly string[],
): HostFacts {
  const startedWith = onDemand ? hostWideVariables(process.env) : undefined;
  return { version: VERSION, pid: process.pid, headed, ca: fingerprints(ca), startedWith };
}

/** A digest of each one that is set. */
export function hostWideVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(HOST_WIDE.flatMap((name) => (env[name] ? [[name, digestOf(env[name])]] : [])));
}

/** One for each certificate in these PEM texts, however they are bundled or wrapped. */
export function fingerprints(ca: readonly string[]): string[] {
  return ca
    .flatMap((pem) => parseCertificates(pem, '"ca"'))
    .map((pem) => new X509Certificate(pem).fingerprint256);
}
