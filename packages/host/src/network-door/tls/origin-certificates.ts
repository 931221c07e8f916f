import { createPrivateKey, X509Certificate } from "node:crypto";
import { type AcceptedCertificate, type ClientCertificate, LaneproofError, messageOf } from "@laneproof/core";
import { parseCertificates } from "../../http/certificates.ts";
import { type Certificates, contextOf } from "./context.ts";

type Parsed = { readonly [Field in keyof Certificates]-?: NonNullable<Certificates[Field]> };

/** The operator's certificates, checked and in their normal spelling. `prefix` is put before a field's name in errors. */
export function parseOperatorCertificates(given: Certificates, prefix = ""): Parsed {
  const { ca = [], clientCertificates = [], acceptCertificates = [] } = given;
  const name = (field: string, at: number): string => `"${prefix}${field}[${at}]"`;
  const clients = clientCertificates.map((one, at) =>
    parseClientCertificate(one, name("clientCertificates", at)),
  );
  const twice = clients.find(({ origin }, at) => clients.findIndex((one) => one.origin === origin) !== at);
  if (twice) throw new LaneproofError("INVALID", `${twice.origin} has two client certificates. Give one.`);
  return {
    ca: ca.flatMap((pem, at) => parseCertificates(pem, name("ca", at))),
    clientCertificates: clients,
    acceptCertificates: acceptCertificates.map((one, at) =>
      parseAccepted(one, name("acceptCertificates", at)),
    ),
  };
}

export function parseClientCertificate(given: ClientCertificate, source: string): ClientCertificate {
  const client = { ...given, origin: parseHttpsOrigin(given.origin, source) };
  const { cert, key, pfx, passphrase = "" } = client;
  const refuse = (problem: string): LaneproofError => new LaneproofError("INVALID", `${source} ${problem}.`);
  if (pfx ? (cert ?? key) !== undefined : !cert || pfx !== undefined)
    throw refuse("needs either a PEM certificate with its key, or PKCS#12 alone");
  if (cert !== undefined) {
    parseCertificates(cert, source);
    if (!(key ?? cert).includes("PRIVATE KEY-----"))
      throw refuse('has no private key. Give it as PEM, with --client-key ("key") or in the same file');
  }
  try {
    contextOf([], client);
    // OpenSSL compares the two only if they are of one kind.
    if (
      cert !== undefined &&
      !new X509Certificate(cert).checkPrivateKey(createPrivateKey({ key: key ?? cert, passphrase }))
    )
      throw new Error("key mismatch");
  } catch (error) {
    throw refuse(problemOf(messageOf(error), client));
  }
  return client;
}

export function parseAccepted({ origin, sha256 }: AcceptedCertificate, source: string): AcceptedCertificate {
  const accepted = {
    origin: parseHttpsOrigin(origin, source),
    sha256: sha256.replaceAll(":", "").toLowerCase(),
  };
  if (/^[\da-f]{64}$/.test(accepted.sha256)) return accepted;
  throw new LaneproofError("INVALID", `${source} has no SHA-256 fingerprint. Give its 64 hex digits.`);
}

/** A name alone means `https`, and a `wss` origin is its `https` one. The text is not shown, as it may hold a password. */
export function parseHttpsOrigin(text: string, source: string): string {
  const spelled = text.includes("://") ? text.replace(/^wss:/i, "https:") : `https://${text}`;
  const url = URL.canParse(spelled) ? new URL(spelled) : undefined;
  if (url?.protocol === "https:" && url.href === `${url.origin}/` && !/[*,;]/.test(url.host))
    return url.origin;
  throw new LaneproofError(
    "INVALID",
    `${source} needs one https origin, with no wildcard and no path. Write it like https://shop.example:8443.`,
  );
}

function problemOf(openSslText: string, { pfx, passphrase }: ClientCertificate): string {
  if (/mac verify|bad decrypt|bad password|interrupted|cipherfinal/i.test(openSslText)) {
    const problem = passphrase ? "does not open with that passphrase" : "needs a passphrase";
    return `${problem}. Give it with --client-passphrase-file ("passphrase")`;
  }
  if (/mismatch|different (key types|param)/i.test(openSslText))
    return "has a key that is not its certificate's. Give the two that belong together";
  if (/too small|too weak/i.test(openSslText))
    return "has a key or a signature that is too weak. Get a new certificate";
  if (pfx === undefined) return "has a key that cannot be read. Export it again as PEM";
  return /unsupported/i.test(openSslText)
    ? 'is PKCS#12 with an old cipher. Convert it with "openssl pkcs12 -legacy -in OLD.p12 -out NEW.pem"'
    : "is neither PEM nor PKCS#12 with a certificate and its key. Export it again";
}
