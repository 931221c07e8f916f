import { multipartPieces, type Outgoing } from "./request.ts";

/** The longest body that is read before it is sent. A longer one is streamed, and not compared. */
export const COMPARED_BODY_BYTES = 1024 * 1024;

/**
 * The bytes whose keyed digest names a request: two requests are the same if these are. They cover method,
 * URL and body, without a multipart body's boundaries, which the browser draws afresh for each submission.
 * Pass `undefined` for a body over `COMPARED_BODY_BYTES`. The digest's key must survive a restart, and must
 * be secret, or a stored digest would let anybody test guesses of a password.
 */
export function samenessBytes(request: Outgoing, body: Uint8Array | undefined): Uint8Array {
  const url = request.url.href.replace(/^ws/, "http").replace(/#.*/s, "");
  const compared = body !== undefined && body.length <= COMPARED_BODY_BYTES;
  const multipart = compared ? multipartPieces(request, body) : undefined;
  const pieces = multipart ?? (compared ? [body] : []);
  // The lengths keep one piece's bytes from passing for another's.
  const head = [
    1,
    request.method.toUpperCase(),
    url,
    multipart !== undefined,
    pieces.map(({ length }) => length),
  ];
  return Buffer.concat([Buffer.from(JSON.stringify(head)), ...pieces]);
}
