import { LaneproofError, type ReadFailure } from "@laneproof/core";
import { BadAnswer } from "./connection/server-connection.ts";

type Kind = readonly [signs: RegExp, name: string, advice?: string];

const CHECK_PROXY = "The operator can check HTTPS_PROXY, HTTP_PROXY and NO_PROXY.";

/** By the codes and words of Node's errors and the door's own. The first that fits counts. */
const KINDS: readonly Kind[] = [
  [/the upstream proxy \S+ is out of reach/, "ERR_PROXY_CONNECTION_FAILED", CHECK_PROXY],
  [/the upstream proxy \S+ answered/, "ERR_TUNNEL_CONNECTION_FAILED"],
  [/answered 407/, "ERR_UNEXPECTED_PROXY_AUTH", CHECK_PROXY],
  [/refused the lane's client certificate/, "ERR_BAD_SSL_CLIENT_AUTH_CERT"],
  [/wants a client certificate/, "ERR_SSL_CLIENT_AUTH_CERT_NEEDED"],
  [/CERT_HAS_EXPIRED|CERT_NOT_YET_VALID/, "ERR_CERT_DATE_INVALID"],
  [/CERT_ALTNAME_INVALID/, "ERR_CERT_COMMON_NAME_INVALID"],
  [/SELF_SIGNED_CERT|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|CERT_REJECTED/, "ERR_CERT_AUTHORITY_INVALID"],
  [/The certificate of \S+ is not trusted/, "ERR_CERT_INVALID"],
  [/UNSUPPORTED_PROTOCOL|PROTOCOL_VERSION|HANDSHAKE_FAILURE/, "ERR_SSL_VERSION_OR_CIPHER_MISMATCH"],
  [/UNRECOGNIZED_NAME/, "ERR_SSL_UNRECOGNIZED_NAME_ALERT"],
  [/ERR_SSL_|EPROTO/, "ERR_SSL_PROTOCOL_ERROR"],
  [/ENOTFOUND|ENODATA|EAI_|has no address/, "ERR_NAME_NOT_RESOLVED", "Check the host name."],
  [/ECONNREFUSED/, "ERR_CONNECTION_REFUSED", "Check the port, and that the server has started."],
  [/ETIMEDOUT|no connection within/, "ERR_CONNECTION_TIMED_OUT", "Check the address and any firewall."],
  [/E(HOST|NET)UNREACH|EADDRNOTAVAIL/, "ERR_ADDRESS_UNREACHABLE", "Check the address and the network."],
  [/(read|write|connect) (ECONNRESET|EPIPE)/, "ERR_CONNECTION_RESET"],
  // Node's code for a close in the middle of a TLS handshake.
  [/ECONNRESET/, "ERR_CONNECTION_CLOSED"],
  [/two different lengths/, "ERR_RESPONSE_HEADERS_MULTIPLE_CONTENT_LENGTH"],
  [/two different Location/i, "ERR_RESPONSE_HEADERS_MULTIPLE_LOCATION"],
  [/two different Content-Disposition/i, "ERR_RESPONSE_HEADERS_MULTIPLE_CONTENT_DISPOSITION"],
  [/headers (take up more than|are over)/, "ERR_RESPONSE_HEADERS_TOO_BIG"],
  [/a chunk's/, "ERR_INVALID_CHUNKED_ENCODING"],
  [/REFUSED_STREAM/, "ERR_HTTP2_SERVER_REFUSED_STREAM"],
  [/not valid HTTP/, "ERR_INVALID_HTTP_RESPONSE"],
  [/BAD_ANSWER|the stream ended early/, "ERR_HTTP2_PROTOCOL_ERROR"],
  [/shorter than its length/, "ERR_CONTENT_LENGTH_MISMATCH"],
  [/before the body's end/, "ERR_INCOMPLETE_CHUNKED_ENCODING"],
  [/closed the connection|the connection closed/, "ERR_EMPTY_RESPONSE"],
];

/** Names a failure as Chromium would if it had met it itself. `told` is the failure in the words for its agent. */
export function readFailureOf(failure: LaneproofError, told: LaneproofError): ReadFailure {
  const signs = signsOf(failure);
  const [, error = "ERR_FAILED", advice] = KINDS.find(([pattern]) => pattern.test(signs)) ?? [];
  return { error, message: [told.message, advice ?? []].flat().join(" "), followsChange: told !== failure };
}

/** For a body that its server did not finish. */
export function brokenOff({ origin }: URL, hasLength: boolean, cause: unknown): LaneproofError {
  const message = `${origin} broke off its answer${hasLength ? ", which is shorter than its length" : ""}.`;
  return new LaneproofError("UPSTREAM_FAILED", message, { cause });
}

function signsOf(error: unknown): string {
  if (!(error instanceof Error)) return "";
  const code = error instanceof BadAnswer ? "BAD_ANSWER" : (error as NodeJS.ErrnoException).code;
  return `${code} ${error.message}\n${signsOf(error.cause)}`;
}
