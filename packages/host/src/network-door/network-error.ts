import type { ServerHttp2Stream } from "node:http2";
import type { Duplex } from "node:stream";

/**
 * Chromium sends a request again on each of its idle connections when one closes with no response, but not once it has
 * had a 100. What follows a 100 must be a status line, so the rest is an error on every port, and never HTTP/0.9. A 100
 * and a close alone would become an empty 200, and a TCP reset can overtake the 100 (Chromium 156).
 */
const NO_RESPONSE = "HTTP/1.1 100 Continue\r\n\r\nlaneproof: no response\r\n\r\n";

/** Ends a request so that Chromium reports `ERR_INVALID_HTTP_RESPONSE`, and does not send it again. */
export function failHttp1(socket: Duplex): void {
  socket.end(NO_RESPONSE);
}

/** Resets the stream with INTERNAL_ERROR, which Chromium reports as `ERR_HTTP2_PROTOCOL_ERROR`, and does not retry. */
export function failHttp2(stream: ServerHttp2Stream): void {
  stream.destroy(new Error("the request failed upstream"));
}
