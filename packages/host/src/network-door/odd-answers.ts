// What Chromium takes from a server, but Node will not write for the door.
import { type Duplex, Transform, type Writable } from "node:stream";
import { CONTROL_BYTE, type HeaderLines, isLength } from "../http/headers.ts";
import { ignore } from "../runtime/signals.ts";
import { carriesBody } from "./http1/framing.ts";
import { chunkOf, headOf, LAST_CHUNK } from "./http1/writing.ts";
import type { AnswerHead } from "./connection/server-connection.ts";

/**
 * Whether Node's HTTP/1.1 server can send it, and the connection be used again. Node refuses control bytes, and gives a 205 a
 * body. An HTTP/2 body need not be as long as its header says.
 */
export function fitsNode({ status, statusText, headers, protocol }: AnswerHead): boolean {
  const hasControlByte =
    CONTROL_BYTE.test(statusText) || headers.some(([, value]) => CONTROL_BYTE.test(value));
  return !hasControlByte && status !== 205 && protocol !== "h2";
}

/** Writes the head as it is, and returns the stream for the body. The connection ends with it. */
export function lastAnswerOn(socket: Duplex, method: string | undefined, head: AnswerHead): Writable {
  const { status, statusText, protocol } = head;
  const hasBody = carriesBody(method, status);
  const headers = head.headers.filter((line) => !(hasBody && protocol === "h2" && isLength(line)));
  const chunked = hasBody && !headers.some(isLength);
  const framing: HeaderLines = chunked ? [["Transfer-Encoding", "chunked"]] : [];
  socket.write(headOf(`HTTP/1.1 ${status} ${statusText}`, [...headers, ...framing, ["Connection", "close"]]));
  const body = new Transform({
    transform: (data: Buffer, _encoding, done) => done(null, chunked ? chunkOf(data) : data),
    flush: (done) => done(null, chunked ? LAST_CHUNK : undefined),
  }).on("error", ignore);
  body.pipe(socket);
  return body;
}

/**
 * Over HTTP/2, Chromium refuses a whole answer for one control byte. Over HTTP/1.1 it only ignores a cookie that has one,
 * and elsewhere takes it for white space or for a character that does not belong.
 */
export function forHttp2(lines: HeaderLines): HeaderLines {
  return lines.flatMap((line) => {
    const [name, value] = line;
    if (!CONTROL_BYTE.test(value)) return [line];
    if (name.toLowerCase() === "set-cookie") return [];
    const shown = value.replaceAll(/[\f\v]/g, " ").replaceAll(new RegExp(CONTROL_BYTE, "g"), "\xff");
    return [[name, shown] as const];
  });
}
