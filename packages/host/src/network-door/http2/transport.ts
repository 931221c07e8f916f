import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import { type HeaderLines, MAX_HEADER_BYTES } from "../../http/headers.ts";
import { ignore } from "../../runtime/signals.ts";
import { bytesOf, contentOf, FLAG, FRAME, type Frame, FrameSplitter, idAt } from "./frames.ts";
import { HeaderDecoder } from "./headers.ts";
import { BadAnswer } from "../connection/server-connection.ts";

export const SESSION_WINDOW = 16 * 1024 * 1024;
const PREFACE = Buffer.from("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
const SETTING_BYTES = 6;
const SETTING = { tableSize: 1, streams: 3, window: 4 };
/** `:status: 200`, compressed. */
const ANY_STATUS = Buffer.from([0x88]);

/** What the server says. A stream's id may be one that is not open. */
export interface TransportListener {
  isOpen(id: number): boolean;
  headers(id: number, fields: HeaderLines, last: boolean): void;
  data(id: number, piece: Buffer, counted: number, last: boolean): void;
  reset(id: number, code: number): void;
  goAway(lastId: number, code: number): void;
  /** Nothing more can be read. */
  broken(error: Error): void;
}

/**
 * Stands between a server's socket and node:http2, and keeps the responses from it. Node 20 drops, merges or refuses headers
 * that Chromium takes, some with no event: a Content-Security-Policy that ends in a space would vanish. So node:http2 writes
 * the requests, and reads only what it needs for that: settings, pings, windows and the ends of streams.
 */
export class Http2Transport extends Duplex {
  readonly #socket: Socket;
  readonly #listener: TransportListener;
  readonly #frames = new FrameSplitter();
  readonly #decoder = new HeaderDecoder();
  #block: { readonly first: Frame; readonly pieces: Buffer[]; bytes: number } | undefined;
  #acknowledged = false;
  /** Bytes of the connection's window that the server has used. */
  #used = 0;

  constructor(socket: Socket, listener: TransportListener) {
    super();
    this.#socket = socket;
    this.#listener = listener;
    const closed = (): void =>
      listener.broken(socket.errored ?? new Error("the server closed the connection"));
    this.on("error", ignore);
    socket.on("end", closed).on("close", closed);
    socket.on("data", (chunk: Buffer) => {
      try {
        for (const frame of this.#frames.feed(chunk)) if (!this.destroyed) this.#take(frame);
      } catch (cause) {
        listener.broken(
          cause instanceof BadAnswer ? cause : new BadAnswer("an HTTP/2 frame is malformed", { cause }),
        );
      }
    });
  }

  /** Lets the server send more. node:http2 writes only whole frames, so this one cannot land inside another. */
  grant(id: number, bytes: number): void {
    const payload = Buffer.alloc(4);
    payload.writeUInt32BE(bytes);
    this.#socket.write(bytesOf({ type: FRAME.windowUpdate, flags: 0, id, payload }));
  }

  /** Tells node:http2 that a stream's response is over. */
  endStream(id: number): void {
    this.#pass({ type: FRAME.headers, flags: FLAG.endHeaders | FLAG.endStream, id, payload: ANY_STATUS });
  }

  override _read(): void {
    this.#socket.resume();
  }

  override _writev(writes: { chunk: Buffer }[], done: () => void): void {
    const bytes = Buffer.concat(writes.map(({ chunk }) => chunk));
    // A write that fails closes the socket, and that is reported.
    this.#socket.write(bytes, () => done());
    // For some faults nghttp2 gives a connection up with a GOAWAY, and Node 20 emits no event.
    if (hasGoAwayWithError(bytes))
      queueMicrotask(() => this.#listener.broken(new BadAnswer("it breaks the rules of HTTP/2")));
  }

  override _final(done: () => void): void {
    this.#socket.end();
    done();
  }

  #take(frame: Frame): void {
    const { type, flags, id, payload } = frame;
    if (this.#block !== undefined || type === FRAME.headers) return this.#collect(frame);
    switch (type) {
      case FRAME.data:
        this.#used += payload.length;
        if (this.#used > SESSION_WINDOW / 4) {
          this.grant(0, this.#used);
          this.#used = 0;
        }
        return this.#listener.data(streamOf(frame), contentOf(frame), payload.length, endsStream(frame));
      case FRAME.reset:
        if (this.#listener.isOpen(streamOf(frame))) this.#pass(frame);
        return this.#listener.reset(id, payload.readUInt32BE(0));
      case FRAME.goAway:
        return this.#listener.goAway(idAt(payload, 0), payload.readUInt32BE(4));
      case FRAME.settings:
        if (!(flags & FLAG.ack)) return this.#pass({ ...frame, payload: usableSettings(payload) });
        if (!this.#acknowledged) this.#pass(frame);
        this.#acknowledged = true;
        return;
      case FRAME.windowUpdate:
        if (id === 0 || this.#listener.isOpen(id)) this.#pass(frame);
        return;
      case FRAME.ping:
        return this.#pass(frame);
      case FRAME.pushPromise:
        throw new BadAnswer("it pushes a response, which was not allowed");
      case FRAME.continuation:
        throw new BadAnswer("an HTTP/2 frame continues no headers");
    }
  }

  /** Every block is decoded, that of a cancelled stream too, because each may change the table for the next. */
  #collect(frame: Frame): void {
    const block = (this.#block ??= { first: frame, pieces: [], bytes: 0 });
    const { first, pieces } = block;
    if (frame !== first && (frame.type !== FRAME.continuation || frame.id !== first.id))
      throw new BadAnswer("another HTTP/2 frame interrupts its headers");
    pieces.push(frame === first ? contentOf(frame) : Buffer.from(frame.payload));
    // An empty frame counts too, so that no block goes on for ever.
    block.bytes += Math.max(frame.payload.length, 1);
    if (block.bytes > MAX_HEADER_BYTES)
      throw new BadAnswer(`its headers are over ${MAX_HEADER_BYTES / 1024} KiB`);
    if (!(frame.flags & FLAG.endHeaders)) return;
    this.#block = undefined;
    this.#listener.headers(streamOf(first), this.#decoder.decode(Buffer.concat(pieces)), endsStream(first));
  }

  #pass(frame: Frame): void {
    if (!this.destroyed && !this.push(bytesOf(frame))) this.#socket.pause();
  }
}

function streamOf({ id }: Frame): number {
  if (id === 0) throw new BadAnswer("an HTTP/2 frame names no stream");
  return id;
}

function endsStream({ flags }: Frame): boolean {
  return (flags & FLAG.endStream) !== 0;
}

/** The settings that Chromium heeds. It overlooks a wrong value in any other, where nghttp2 gives up. */
function usableSettings(payload: Buffer): Buffer {
  const kept: Buffer[] = [];
  for (let at = 0; at < payload.length; at += SETTING_BYTES) {
    const [name, value] = [payload.readUInt16BE(at), payload.readInt32BE(at + 2)];
    if (name === SETTING.tableSize || name === SETTING.streams || (name === SETTING.window && value >= 0))
      kept.push(payload.subarray(at, at + SETTING_BYTES));
  }
  return Buffer.concat(kept);
}

function hasGoAwayWithError(written: Buffer): boolean {
  const frames = written.subarray(0, PREFACE.length).equals(PREFACE)
    ? written.subarray(PREFACE.length)
    : written;
  return [...new FrameSplitter().feed(frames)].some(
    ({ type, payload }) => type === FRAME.goAway && payload.readUInt32BE(4) !== 0,
  );
}
