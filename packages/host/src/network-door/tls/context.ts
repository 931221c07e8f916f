import { constants, type X509Certificate } from "node:crypto";
import { createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import type { AcceptedCertificate, ClientCertificate, TrustStores } from "@laneproof/core";
import { addedRoots, parsed } from "../../http/certificates.ts";
import { keepLatest } from "../../runtime/keep-latest.ts";

/** What the operator says of servers' certificates, and gives to show to them. */
export interface Certificates {
  /** PEM certificates of authorities to trust, beside Node's, the system's and the user's. */
  readonly ca?: readonly string[] | undefined;
  /** Each is offered to its origin alone. */
  readonly clientCertificates?: readonly ClientCertificate[] | undefined;
  /** Each is accepted from its origin, whatever its issuer, names and dates. */
  readonly acceptCertificates?: readonly AcceptedCertificate[] | undefined;
}

export interface Trust extends Certificates {
  /** The users whose own authorities count, beside the system's. */
  readonly stores?: readonly TrustStores[] | undefined;
  /** Takes only the roots that come with Node as the default ones, whatever this process's environment adds. */
  readonly bundledRoots?: boolean | undefined;
}

/** What Chromium 156 offers. Level 1 takes RSA keys from 1024 bits and no SHA-1 certificates; newer Nodes default to 2. */
const AS_CHROMIUM = {
  minVersion: "TLSv1.2",
  ciphers: [
    "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256",
    "ECDHE-ECDSA-AES128-GCM-SHA256:ECDHE-RSA-AES128-GCM-SHA256",
    "ECDHE-ECDSA-AES256-GCM-SHA384:ECDHE-RSA-AES256-GCM-SHA384",
    "ECDHE-ECDSA-CHACHA20-POLY1305:ECDHE-RSA-CHACHA20-POLY1305",
    "ECDHE-RSA-AES128-SHA:ECDHE-RSA-AES256-SHA",
    "AES128-GCM-SHA256:AES256-GCM-SHA384:AES128-SHA:AES256-SHA:@SECLEVEL=1",
  ].join(":"),
  ecdhCurve: `${hasMlKem() ? "X25519MLKEM768:" : ""}X25519:P-256:P-384`,
  // For servers that do not announce secure renegotiation.
  secureOptions: constants.SSL_OP_LEGACY_SERVER_CONNECT,
} as const;

const SIGNATURES = [
  "ecdsa_secp256r1_sha256:rsa_pss_rsae_sha256:rsa_pkcs1_sha256",
  "ecdsa_secp384r1_sha384:rsa_pss_rsae_sha384:rsa_pkcs1_sha384",
  "rsa_pss_rsae_sha512:rsa_pkcs1_sha512",
].join(":");

/** OpenSSL's trust settings, which follow a certificate's DER: trusted, or rejected, for TLS servers. */
const SETTINGS = { trusted: "300c300a06082b06010505070301", rejected: "300ca00a06082b06010505070301" };

/**
 * A certificate for `ca` that ends a chain even if it is not self-signed, or that fails one. Unlike OpenSSL's flag for
 * partial chains, this makes no anchor of the other certificates there.
 */
export function marked({ raw }: X509Certificate, as: keyof typeof SETTINGS): string {
  const body = Buffer.concat([raw, Buffer.from(SETTINGS[as], "hex")]).toString("base64");
  return `-----BEGIN TRUSTED CERTIFICATE-----\n${body.replaceAll(/.{1,64}/g, "$&\n")}-----END TRUSTED CERTIFICATE-----\n`;
}

/** Without `ca`, it has Node's default roots. */
export function contextOf(ca: string[] | undefined, client?: ClientCertificate): SecureContext {
  if (client === undefined) return createSecureContext({ ...AS_CHROMIUM, sigalgs: SIGNATURES, ca });
  // `sigalgs` would also limit the kinds of key that a client may have.
  const { cert, key = cert, pfx, passphrase = "" } = client;
  const own = pfx === undefined ? { cert, key } : { pfx: Buffer.from(pfx, "base64") };
  // Unlike Chromium, OpenSSL offers its ticket in a renegotiation. A server that takes it never gets the certificate.
  const secureOptions = AS_CHROMIUM.secureOptions | constants.SSL_OP_NO_TICKET;
  return createSecureContext({ ...AS_CHROMIUM, secureOptions, ca, ...own, passphrase });
}

/** The authorities that the operator gave. Node drops NODE_EXTRA_CA_CERTS as soon as a `ca` is given. */
export function givenRoots({ ca = [], bundledRoots = false }: Trust): X509Certificate[] {
  return parsed([...ca, ...(bundledRoots ? [] : addedRoots(process.env))]);
}

/** The `ca` of a first handshake. Of two entries for one certificate, OpenSSL keeps the first. */
export function usualRoots(trust: Trust, distrusted: readonly X509Certificate[]): string[] | undefined {
  if (!trust.ca?.length && !trust.bundledRoots && distrusted.length === 0) return undefined;
  return [
    ...givenRoots(trust).map((one) => marked(one, "trusted")),
    ...distrusted.map((one) => marked(one, "rejected")),
    ...rootCertificates,
  ];
}

/** Loading the roots is slow, and most lanes trust the same ones. These hold no key, no session and nothing of a visit. */
const CONTEXTS = new Map<string, SecureContext>();
const MOST_CONTEXTS = 16;

export function trusting(trust: Trust, distrusted: readonly X509Certificate[] = []): SecureContext {
  const { ca = [], bundledRoots = false } = trust;
  const key = [bundledRoots, ...ca, ...distrusted.map((one) => one.fingerprint256)].join("\n");
  return keepLatest(CONTEXTS, MOST_CONTEXTS, key, () => contextOf(usualRoots(trust, distrusted)));
}

function hasMlKem(): boolean {
  const [major = 0, minor = 0] = process.versions.openssl.split(".").map(Number);
  return major > 3 || (major === 3 && minor >= 5);
}
