import { BadAnswer } from "../connection/server-connection.ts";

export const FRAME = {
  data: 0,
  headers: 1,
  reset: 3,
  settings: 4,
  pushPromise: 5,
  ping: 6,
  goAway: 7,
  windowUpdate: 8,
  continuation: 9,
} as const;
export const FLAG = { endStream: 1, ack: 1, endHeaders: 4, padded: 8, priority: 32 } as const;

const HEAD_BYTES = 9;
const PRIORITY_BYTES = 5;
/** The protocol's default, which the door never raises. */
const MAX_PAYLOAD_BYTES = 16_384;
const ID_BITS = 0x7f_ff_ff_ff;

export interface Frame {
  readonly type: number;
  readonly flags: number;
  /** Its stream, or 0 for the connection. */
  readonly id: number;
  readonly payload: Buffer;
}

/** Cuts the bytes of one direction of an HTTP/2 connection into frames. */
export class FrameSplitter {
  #pieces: Buffer[] = [];
  #held = 0;
  #needed = HEAD_BYTES;

  *feed(chunk: Buffer): Generator<Frame> {
    this.#pieces.push(chunk);
    this.#held += chunk.length;
    if (this.#held < this.#needed) return;
    let rest = this.#pieces.length === 1 ? chunk : Buffer.concat(this.#pieces);
    for (this.#needed = sizeOf(rest); rest.length >= this.#needed; this.#needed = sizeOf(rest)) {
      const payload = rest.subarray(HEAD_BYTES, this.#needed);
      yield { type: rest.readUInt8(3), flags: rest.readUInt8(4), id: idAt(rest, 5), payload };
      rest = rest.subarray(this.#needed);
    }
    this.#pieces = rest.length === 0 ? [] : [rest];
    this.#held = rest.length;
  }
}

export function bytesOf({ type, flags, id, payload }: Frame): Buffer {
  const bytes = Buffer.allocUnsafe(HEAD_BYTES + payload.length);
  bytes.writeUIntBE(payload.length, 0, 3);
  bytes.writeUInt8(type, 3);
  bytes.writeUInt8(flags, 4);
  bytes.writeUInt32BE(id, 5);
  payload.copy(bytes, HEAD_BYTES);
  return bytes;
}

export function idAt(bytes: Buffer, at: number): number {
  return bytes.readUInt32BE(at) & ID_BITS;
}

/** The payload of a DATA or HEADERS frame, without padding and priority. */
export function contentOf({ type, flags, payload }: Frame): Buffer {
  const padded = (flags & FLAG.padded) !== 0;
  const start = Number(padded) + (type === FRAME.headers && flags & FLAG.priority ? PRIORITY_BYTES : 0);
  const end = payload.length - (padded ? (payload[0] ?? 0) : 0);
  if (end < start) throw new BadAnswer("an HTTP/2 frame is shorter than its padding");
  return payload.subarray(start, end);
}

/** The size of the first frame, as far as `bytes` tell it. */
function sizeOf(bytes: Buffer): number {
  const length = bytes.length < HEAD_BYTES ? 0 : bytes.readUIntBE(0, 3);
  if (length > MAX_PAYLOAD_BYTES) throw new BadAnswer("an HTTP/2 frame is over 16 KiB");
  return HEAD_BYTES + length;
}
