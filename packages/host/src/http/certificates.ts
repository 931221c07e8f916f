import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { rootCertificates } from "node:tls";
import { LaneproofError } from "@laneproof/core";

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*(?:-----END CERTIFICATE-----)?/g;
/** How a certificate begins: a long SEQUENCE whose first member is another. */
const DER_START = Buffer.from([0x30, 0x82]);
const MOST_DER_TRIES = 64;

/** The certificates in a PEM file. `sourceName` names that file in errors. */
export function parseCertificates(pemText: string, sourceName: string): string[] {
  const blocks = pemText.match(PEM_CERTIFICATE) ?? [];
  if (blocks.length === 0) {
    const found = pemText.includes("PRIVATE KEY-----")
      ? "a private key and no certificate"
      : "no certificate";
    throw new LaneproofError(
      "INVALID",
      `${sourceName} holds ${found}. Give a PEM file with a "-----BEGIN CERTIFICATE-----" block.`,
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

/** The certificates in a download or a binary file: PEM, DER, or PKCS#7 in either form. Whatever else it holds is skipped. */
export function certificatesIn(bytes: Buffer): X509Certificate[] {
  const blocks = [...bytes.toString("latin1").matchAll(/-----BEGIN (?:CERTIFICATE|PKCS7|CMS)-----([^-]*)/g)];
  const parts = blocks.map(([, body = ""]) => Buffer.from(body, "base64"));
  const der = parts.length === 0 ? bytes : Buffer.concat(parts);
  const found: X509Certificate[] = [];
  // PKCS#7 holds its certificates as they are, so there is no need to read what lies around them.
  let at = der.indexOf(DER_START);
  for (let tries = 0; at !== -1 && at + 4 < der.length && tries < MOST_DER_TRIES; tries += 1) {
    const end = at + 4 + der.readUInt16BE(at + 2);
    const [certificate] = parsed([der.subarray(at, end)]);
    if (certificate) found.push(certificate);
    at = der.indexOf(DER_START, certificate ? end : at + 1);
  }
  return found;
}

/** Leaves out those that are damaged. */
export function parsed(certificates: readonly (string | Buffer)[]): X509Certificate[] {
  return certificates.flatMap((one) => {
    try {
      return new X509Certificate(one);
    } catch {
      return [];
    }
  });
}

/** Whether an environment may have changed the roots that Node trusts by default. */
export function trustsMore(env: NodeJS.ProcessEnv): boolean {
  const { NODE_EXTRA_CA_CERTS, SSL_CERT_FILE, SSL_CERT_DIR, NODE_OPTIONS = "", NODE_USE_SYSTEM_CA } = env;
  return (
    Boolean(NODE_EXTRA_CA_CERTS || SSL_CERT_FILE || SSL_CERT_DIR) ||
    NODE_USE_SYSTEM_CA === "1" ||
    /--use-(openssl|system)-ca/.test(NODE_OPTIONS)
  );
}

/** The certificates that NODE_EXTRA_CA_CERTS adds to Node's bundled ones. */
export function addedRoots({ NODE_EXTRA_CA_CERTS: file }: NodeJS.ProcessEnv): string[] {
  try {
    return file ? beyondBundled([readFileSync(file, "utf8")]).map(String) : [];
  } catch {
    // Node has already warned of this file, at start-up.
    return [];
  }
}

/** For a `ca` option, which would otherwise replace the roots that Node trusts. */
export function withNodeRoots(ca: readonly string[]): string[] {
  return [...rootCertificates, ...addedRoots(process.env), ...ca];
}

/** The certificates in PEM texts, each once. Parsing is slow, so those that come with Node are left out before it. */
export function beyondBundled(texts: readonly string[]): X509Certificate[] {
  const bare = (pem: string): string => pem.replaceAll(/\s/g, "");
  const blocks = new Map(
    texts.flatMap((text) => text.match(PEM_CERTIFICATE) ?? []).map((pem) => [bare(pem), pem]),
  );
  for (const pem of rootCertificates) blocks.delete(bare(pem));
  return parsed([...blocks.values()]);
}
