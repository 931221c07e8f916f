import { once } from "node:events";
import type net from "node:net";
import tls from "node:tls";
import hpack from "hpack.js";

export type Lines = readonly (readonly [string, string])[];
const [END_STREAM, END_HEADERS, PRIORITY] = [1, 4, 32];
const [PREFACE_BYTES, MAX_FRAME_BYTES] = [24, 16_384];

const bytesOf = (piece: string | Uint8Array) =>
  typeof piece === "string" ? Buffer.from(piece, "latin1") : Buffer.from(piece);
const word = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");

export function frame(type: number, flags: number, id: number, payload: string | Uint8Array = "") {
  const length = word(payload.length).subarray(1);
  return Buffer.concat([length, Buffer.from([type, flags]), word(id), bytesOf(payload)]);
}

function piecesOf(bytes: Buffer): Buffer[] {
  const length = Math.max(1, Math.ceil(bytes.length / MAX_FRAME_BYTES));
  return Array.from({ length }, (_, at) => bytes.subarray(at * MAX_FRAME_BYTES, (at + 1) * MAX_FRAME_BYTES));
}

/** A header block of plain literals, one byte for each character. */
export function block(lines: Lines): Buffer {
  const text = (value: string) => {
    const length = [Math.min(value.length, 127)];
    for (let rest = value.length - 127; rest >= 0; rest = rest < 128 ? -1 : rest >> 7)
      length.push(rest < 128 ? rest : 128 | (rest & 127));
    return [Buffer.from(length), bytesOf(value)];
  };
  return Buffer.concat(lines.flatMap(([name, value]) => [Buffer.from([0]), ...text(name), ...text(value)]));
}

/** HEADERS, and as many CONTINUATION frames as the block needs. */
export function headers(id: number, lines: Lines | Buffer, end = false): Buffer {
  const frames = piecesOf(Buffer.isBuffer(lines) ? lines : block(lines)).map((piece, at, all) => {
    const flags = (at === 0 && end ? END_STREAM : 0) | (at === all.length - 1 ? END_HEADERS : 0);
    return frame(at === 0 ? 1 : 9, flags, id, piece);
  });
  return Buffer.concat(frames);
}

export function data(id: number, body: string | Uint8Array, end = false): Buffer {
  return Buffer.concat(
    piecesOf(bytesOf(body)).map((piece, at, all) =>
      frame(0, end && at === all.length - 1 ? END_STREAM : 0, id, piece),
    ),
  );
}

export const reset = (id: number, code: number) => frame(3, 0, id, word(code));
export const goAway = (lastId: number, code: number) =>
  frame(7, 0, 0, Buffer.concat([word(lastId), word(code)]));

/** A whole response. `lines` are sent as they are, so they must hold the `:status`. */
export function answer(id: number, lines: Lines, body: readonly (string | Uint8Array)[] = []): Buffer {
  const pieces = body.map((piece, at) => data(id, piece, at === body.length - 1));
  return Buffer.concat([headers(id, lines, body.length === 0), ...pieces]);
}

export interface RawRequest {
  readonly id: number;
  readonly method: string;
  readonly path: string;
  readonly headers: Lines;
  readonly socket: tls.TLSSocket;
}

/**
 * An HTTP/2 server on 127.0.0.1 that writes exactly the bytes that `respond` returns, as soon as a request's headers have come.
 * It heeds no flow control, so keep bodies under 1 MiB. With `http1` it also offers HTTP/1.1, and answers that text to it.
 */
export async function startRawHttp2(
  keys: { key: string | Buffer; cert: string | Buffer },
  respond: (request: RawRequest) => Uint8Array | readonly Uint8Array[] | undefined,
  http1?: string,
) {
  const [arrived, sockets] = [[] as string[], [] as net.Socket[]];
  const server = tls.createServer(
    { ...keys, ALPNProtocols: http1 ? ["h2", "http/1.1"] : ["h2"] },
    (socket) => {
      socket.on("error", () => {}).setNoDelay(true);
      if (socket.alpnProtocol === "h2") {
        return readRequests(socket, (request) => {
          arrived.push(`${request.method} ${request.path}`);
          const bytes = respond(request);
          if (bytes) socket.write(Buffer.concat([bytes].flat()));
        });
      }
      socket.once("data", (head) => {
        arrived.push(String(head).split("\r")[0]);
        socket.end(http1 ?? "", "latin1");
      });
    },
  );
  server.on("connection", (socket) => sockets.push(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  return { port: (server.address() as net.AddressInfo).port, arrived, sockets, close };
}

function readRequests(socket: tls.TLSSocket, take: (request: RawRequest) => void) {
  const decoder = hpack.decompressor.create({ table: { maxSize: 4096 } });
  let [unread, skip] = [Buffer.alloc(0), PREFACE_BYTES];
  socket.write(frame(4, 0, 0));
  socket.on("data", (chunk) => {
    unread = Buffer.concat([unread, chunk]);
    if (unread.length < skip) return;
    [unread, skip] = [unread.subarray(skip), 0];
    while (unread.length >= 9 && unread.length >= 9 + unread.readUIntBE(0, 3) && socket.writable) {
      const [type, flags, id] = [unread[3], unread[4], unread.readUInt32BE(5)];
      const payload = unread.subarray(9, 9 + unread.readUIntBE(0, 3));
      unread = unread.subarray(9 + payload.length);
      if (type === 4 && flags === 0) socket.write(frame(4, 1, 0));
      if (type === 6 && flags === 0) socket.write(frame(6, 1, 0, payload));
      if (type !== 1 && type !== 9) continue;
      decoder.write(payload.subarray(type === 1 && flags & PRIORITY ? 5 : 0));
      if (!(flags & END_HEADERS)) continue;
      decoder.execute();
      const lines: [string, string][] = [];
      for (let field = decoder.read(); field; field = decoder.read()) lines.push([field.name, field.value]);
      const { ":method": method, ":path": path } = Object.fromEntries(lines);
      take({ id, method, path, headers: lines, socket });
    }
  });
}
