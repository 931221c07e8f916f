import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { LaneproofError } from "@laneproof/core";

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*(?:-----END CERTIFICATE-----)?/g;

/** The certificates in a PEM file. `sourceName` names that file in errors. */
export function parseCertificates(pemText: string, sourceName: string): string[] {
  const blocks = pemText.match(PEM_CERTIFICATE) ?? [];
  if (blocks.length === 0) {
    const found = pemText.includes("PRIVATE KEY-----")
      ? "a private key and no certificate"
      : "no certificate";
    throw new LaneproofError(
      "INVALID",
      `${sourceName} holds ${found}. Give a PEM file with a "-----BEGIN CERTIFICATE-----" block; "openssl x509 -inform der" converts a binary one.`,
    );
  }
  return blocks.map((block, at) => {
    try {
      return new X509Certificate(block).toString();
    } catch (cause) {
      const message = `Certificate ${at + 1} in ${sourceName} is damaged or cut short. Export it again as PEM.`;
      throw new LaneproofError("INVALID", message, { cause });
    }
  });
}

/** Loading the roots is slow, and all of a host's lanes trust the same ones. A context holds no TLS sessions. */
let latest: { readonly added: string; readonly context: SecureContext } | undefined;

/** Node's default roots, and `ca` too. */
export function trusting(ca: readonly string[] = []): SecureContext {
  const added = ca.join("\n");
  if (latest?.added !== added) {
    const options = ca.length === 0 ? {} : { ca: [...rootCertificates, ...extraRoots(), ...ca] };
    latest = { added, context: createSecureContext(options) };
  }
  return latest.context;
}

/** Node drops NODE_EXTRA_CA_CERTS as soon as a `ca` is given. */
function extraRoots(): string[] {
  const file = process.env.NODE_EXTRA_CA_CERTS;
  try {
    return file ? parseCertificates(readFileSync(file, "utf8"), file) : [];
  } catch {
    // Node has already warned of this file, at start-up.
    return [];
  }
}
