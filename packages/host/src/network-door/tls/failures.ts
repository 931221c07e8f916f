import { LaneproofError } from "@laneproof/core";

const UNKNOWN_ISSUER = "no trusted authority issued it";
const CERTIFICATE_PROBLEMS: Record<string, string> = {
  DEPTH_ZERO_SELF_SIGNED_CERT: "it is self-signed",
  SELF_SIGNED_CERT_IN_CHAIN: UNKNOWN_ISSUER,
  UNABLE_TO_GET_ISSUER_CERT: UNKNOWN_ISSUER,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNKNOWN_ISSUER,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: `${UNKNOWN_ISSUER}, or its issuer's certificate could not be fetched`,
  CERT_HAS_EXPIRED: "it has expired, or an issuer's has",
  CERT_NOT_YET_VALID: "it is not valid yet, by this machine's clock",
  CERT_REJECTED: "the user's browser distrusts it or an issuer",
  ERR_TLS_CERT_ALTNAME_INVALID: "this host is not among its subject alternative names",
  INVALID_PURPOSE: "it is not meant for a TLS server, or an issuer is distrusted or may not issue it",
  // Node has no code for these.
  UNSPECIFIED: "it has a weak key or signature, such as SHA-1, or breaks an issuer's constraints",
};

/** `code` is Node's for the problem. Nothing that the server chose is quoted, apart from a digest. */
export function untrusted(url: URL, code: string, sha256: string | undefined): LaneproofError {
  const problem = CERTIFICATE_PROBLEMS[code] ?? "it or its chain is not valid";
  const accept =
    sha256 && `, or check this one and accept it with ${flag("--accept-cert", url, `sha256:${sha256}`)}`;
  const message = `The certificate of ${url.origin} is not trusted: ${problem} (${code}). Nothing was sent. The operator can trust a private authority with --ca FILE${accept ?? "."}`;
  return new LaneproofError("UPSTREAM_FAILED", message, {
    cause: Object.assign(new Error(problem), { code }),
  });
}

export function clientCertificateProblem(url: URL, offered: boolean): string {
  const problem = offered ? "refused the lane's client certificate" : "wants a client certificate";
  return `the server ${problem}, which the operator gives with ${flag("--client-cert", url, "FILE")}`;
}

/** Whether an error is an alert by which a server that has asked for a client certificate turns the answer down. */
export function isCertificateAlert(code: string): boolean {
  return /ALERT_(.*CERTIFICATE|HANDSHAKE_FAILURE|UNKNOWN_CA|ACCESS_DENIED|DECRYPT_ERROR)/.test(code);
}

/** Plain words for one of OpenSSL's errors, by its code. */
export function tlsProblem(code: string): string {
  const says = (problem: string): string => `${problem} (${code})`;
  if (/UNSUPPORTED_PROTOCOL|PROTOCOL_VERSION/.test(code))
    return says("the server speaks neither TLS 1.2 nor 1.3, and browsers refuse older versions");
  if (/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/.test(code))
    return says("the server does not speak TLS on this port, so try http://");
  if (/HANDSHAKE_FAILURE|INSUFFICIENT_SECURITY|WRONG_(CIPHER|CURVE|SIGNATURE)|TOO_SMALL/.test(code))
    return says("the server has no cipher, key or certificate for this name that browsers take");
  if (code.includes("UNRECOGNIZED_NAME")) return says("the server does not know this host name");
  return says(
    code.includes("ALERT") ? "the server broke off the TLS connection" : "the server's TLS is faulty",
  );
}

/** Ready to paste into a shell. A page may have chosen the host, and a URL's host may hold `$`, `;` and quotes. */
function flag(name: string, { origin, host }: URL, value: string): string {
  if (/^[\w.:-]+$/.test(host)) return `${name} ${origin}=${value}`;
  return /^\[[\da-f:]+\][:\d]*$/.test(host) ? `${name} "${origin}=${value}"` : `${name} ORIGIN=${value}`;
}
