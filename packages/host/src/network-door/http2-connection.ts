import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from "node:http2";
import type { Socket } from "node:net";
import { addAbortSignal, PassThrough, Readable } from "node:stream";
import { linesOfRecord, MAX_HEADER_BYTES, MAX_HEADER_LINES, recordOf } from "../http/headers.ts";
import { ignore, onAbort } from "../runtime/signals.ts";
import { type Answer, FRESH_MS, type ServerConnection, type UpstreamRequest } from "./server-connection.ts";
import { onSilentEnd } from "./silent-end.ts";

const IDLE_MS = 60_000;
const PING_DEADLINE_MS = 5000;
const SILENT_MS = 10_000;
const ASSUMED_STREAMS = 100;
/** The flow-control window: the most that is buffered for a slow reader. The default, 64 KiB, would cap throughput. */
const STREAM_WINDOW = 2 * 1024 * 1024;
const SESSION_WINDOW = 16 * 1024 * 1024;

/**
 * An HTTP/2 connection, through node:http2. undici 7's HTTP/2 client does not fit effects: it holds a POST back until every
 * other stream has ended, and on GOAWAY it drops responses that are still due and queues their requests again.
 */
export class Http2Connection implements ServerConnection {
  readonly #socket: Socket;
  readonly #origin: URL;
  readonly #session: ClientHttp2Session;
  readonly #idle: NodeJS.Timeout;
  /** Each open stream, and whether its response has begun. */
  readonly #streams = new Map<ClientHttp2Stream, boolean>();
  #limit = ASSUMED_STREAMS;
  #heardAt = -Infinity;
  #ping: Promise<boolean> | undefined;

  constructor(socket: Socket, origin: URL) {
    this.#socket = socket;
    this.#origin = origin;
    this.#session = connect(origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: STREAM_WINDOW, maxHeaderListSize: MAX_HEADER_BYTES },
      maxHeaderListPairs: MAX_HEADER_LINES,
      maxSendHeaderBlockLength: 2 * MAX_HEADER_BYTES,
      maxSessionMemory: 256,
    });
    this.#idle = setTimeout(() => this.#streams.size === 0 && this.close(), IDLE_MS).unref();
    this.#session
      .on("error", ignore)
      .on("close", () => this.close())
      .on("connect", () => this.#session.destroyed || this.#session.setLocalWindowSize(SESSION_WINDOW))
      .on("remoteSettings", ({ maxConcurrentStreams = ASSUMED_STREAMS }) => {
        this.#limit = Math.max(1, maxConcurrentStreams);
      });
    const onlyWaits = (): boolean =>
      [...this.#streams.values()].includes(false) &&
      [...this.#streams.keys()].every((stream) => stream.writableFinished);
    onSilentEnd(this.#session, socket, onlyWaits, () => this.close());
  }

  get capacity(): number {
    return this.#session.closed || this.#session.destroyed ? 0 : this.#limit;
  }

  get fresh(): boolean {
    return performance.now() - this.#heardAt < FRESH_MS;
  }

  confirm(): Promise<boolean> {
    this.#ping ??= new Promise<boolean>((resolve) => {
      const deadline = setTimeout(resolve, PING_DEADLINE_MS, false).unref();
      this.#session.ping((error) => {
        clearTimeout(deadline);
        resolve(error === null);
      });
    })
      .catch(() => false)
      .then((alive) => {
        this.#ping = undefined;
        if (alive) this.#heardAt = performance.now();
        // Pending responses may still come, so the session only stops taking new requests.
        else this.#session.close();
        return alive;
      });
    return this.#ping;
  }

  send(request: UpstreamRequest, done: () => void): Promise<Answer> {
    return new Promise((resolve, reject) => {
      const stream = this.#open(request, done);
      const body = new PassThrough().on("error", ignore);
      let answered = false;
      const over = (error: Error): void => {
        reject(error);
        if (body.writableEnded || body.destroyed) return;
        if (!answered || stream.rstCode !== constants.NGHTTP2_NO_ERROR) return void body.destroy(error);
        // The whole response has arrived. When its connection closes, Node ends the stream with the rest still unread.
        stream.unpipe(body);
        for (let rest: unknown = stream.read(); rest !== null; rest = stream.read()) body.write(rest);
        body.end();
      };
      stream.on("error", over);
      stream.on(
        "headers",
        (headers) => headers[":status"] === 103 && request.earlyHints(linesOfRecord(headers)),
      );
      stream.on("response", (headers) => {
        this.#heardAt = performance.now();
        answered = true;
        if (this.#streams.has(stream)) this.#streams.set(stream, true);
        const status = Number(headers[":status"]);
        resolve({
          kind: "response",
          protocol: "h2",
          status,
          statusText: "",
          headers: linesOfRecord(headers),
          body,
        });
        stream.pipe(body, { end: false });
      });
      // Node also emits `end` for a stream that was reset.
      stream.on(
        "end",
        () => (stream.rstCode ?? constants.NGHTTP2_NO_ERROR) === constants.NGHTTP2_NO_ERROR && body.end(),
      );
      stream.on("close", () => over(new Error("the server ended the stream early")));
      // A read does not wait for this ping. If the connection has died unnoticed, the read is retried on another.
      const silence = performance.now() - this.#heardAt;
      if (silence > SILENT_MS && silence < Infinity) {
        void this.confirm().then((alive) => {
          if (!alive && !answered && request.repeatable) stream.destroy(new Error("the server fell silent"));
        });
      }
      upload(request.body, stream);
    });
  }

  close(): void {
    clearTimeout(this.#idle);
    this.#session.destroy(new Error("the connection was closed"));
    this.#socket.destroy();
  }

  #open(request: UpstreamRequest, done: () => void): ClientHttp2Stream {
    const { method, path, body, signal } = request;
    const headers = {
      ":method": method,
      ":authority": this.#origin.host,
      ":path": path,
      ...recordOf(request.headers),
    };
    try {
      if (this.capacity === 0) throw new Error("the connection closed");
      request.leaving();
      const stream = this.#session.request(headers, { endStream: body === undefined });
      const forget = onAbort(signal, () => cancel(stream, signal.reason));
      this.#streams.set(stream, false);
      return stream.once("close", () => {
        forget();
        this.#streams.delete(stream);
        if (!this.#session.destroyed) this.#idle.refresh();
        done();
      });
    } catch (error) {
      done();
      throw error;
    }
  }
}

/** Node sends RST_STREAM with CANCEL only for its own AbortError, which is costly to make. A finished stream needs none. */
function cancel(stream: ClientHttp2Stream, reason: unknown): void {
  if (!(stream.readableEnded && (stream.closed || stream.writableFinished)))
    addAbortSignal(AbortSignal.abort(reason), stream);
}

function upload(body: UpstreamRequest["body"], stream: ClientHttp2Stream): void {
  if (body === undefined) return;
  if (Buffer.isBuffer(body)) return void stream.end(body);
  const source = Readable.from(body, { objectMode: false });
  source.on("error", (error) => stream.destroy(error)).pipe(stream);
}
