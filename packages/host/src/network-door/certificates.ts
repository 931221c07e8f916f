import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import tls, { createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { LaneproofError } from "@laneproof/core";

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*(?:-----END CERTIFICATE-----)?/g;
const SYSTEM_ROOTS = "/etc/ssl/certs/ca-certificates.crt";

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

export interface Trust {
  /** PEM certificates to trust besides the default roots. */
  readonly ca?: readonly string[] | undefined;
  /** Takes only the roots that come with Node as the default ones, whatever this process's environment adds. */
  readonly bundledRoots?: boolean | undefined;
}

/** Loading the roots is slow, and most lanes trust the same ones. A context holds no TLS sessions. */
const CONTEXTS = new Map<string, SecureContext>();
const MOST_CONTEXTS = 16;

export function trusting({ ca = [], bundledRoots = false }: Trust): SecureContext {
  const key = [bundledRoots, ...ca].join("\n");
  const context =
    CONTEXTS.get(key) ??
    createSecureContext(
      ca.length === 0 && !bundledRoots
        ? {}
        : { ca: [...rootCertificates, ...(bundledRoots ? [] : extraRoots()), ...ca] },
    );
  CONTEXTS.delete(key);
  CONTEXTS.set(key, context);
  const [oldest = ""] = CONTEXTS.keys();
  if (CONTEXTS.size > MOST_CONTEXTS) CONTEXTS.delete(oldest);
  return context;
}

/** Whether an environment may have changed the roots that Node trusts by default. */
export function trustsMore(env: NodeJS.ProcessEnv): boolean {
  return Boolean(env.NODE_EXTRA_CA_CERTS || env.SSL_CERT_FILE || env.SSL_CERT_DIR) || usesSystemRoots(env);
}

/** The certificates that `env` makes Node trust beyond its bundled ones. */
export function addedRoots(env: NodeJS.ProcessEnv): string[] {
  const { getCACertificates } = tls as { getCACertificates?: (kind: string) => string[] };
  const system = (): string[] => getCACertificates?.("system") ?? rootsIn(env.SSL_CERT_FILE ?? SYSTEM_ROOTS);
  const added = [...rootsIn(env.NODE_EXTRA_CA_CERTS), ...(usesSystemRoots(env) ? system() : [])];
  if (added.length === 0) return [];
  const bare = (pem: string): string => pem.replaceAll(/\s/g, "");
  const bundled = new Set(rootCertificates.map(bare));
  return added.filter((pem) => !bundled.has(bare(pem)) && isCertificate(pem));
}

function usesSystemRoots({ NODE_OPTIONS = "", NODE_USE_SYSTEM_CA }: NodeJS.ProcessEnv): boolean {
  return NODE_USE_SYSTEM_CA === "1" || /--use-(openssl|system)-ca/.test(NODE_OPTIONS);
}

/** Node drops NODE_EXTRA_CA_CERTS as soon as a `ca` is given. */
function extraRoots(): string[] {
  return rootsIn(process.env.NODE_EXTRA_CA_CERTS).filter(isCertificate);
}

function rootsIn(file: string | undefined): string[] {
  try {
    return (file && readFileSync(file, "utf8").match(PEM_CERTIFICATE)) || [];
  } catch {
    // Node has already warned of this file, at start-up.
    return [];
  }
}

function isCertificate(pem: string): boolean {
  try {
    return new X509Certificate(pem).raw.length > 0;
  } catch {
    return false;
  }
}
