import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from "node:http2";
import type { Socket } from "node:net";
import { addAbortSignal, Readable } from "node:stream";
import { MAX_HEADER_BYTES, recordOf } from "../../http/headers.ts";
import { ignore, onAbort } from "../../runtime/signals.ts";
import { TABLE_BYTES } from "./headers.ts";
import { Http2Response, STREAM_WINDOW } from "./response.ts";
import { Http2Transport, SESSION_WINDOW } from "./transport.ts";
import {
  type Answer,
  AskAgain,
  BadAnswer,
  FRESH_MS,
  NotProcessed,
  type ServerConnection,
  type UpstreamRequest,
} from "../connection/server-connection.ts";

const { NGHTTP2_NO_ERROR, NGHTTP2_REFUSED_STREAM, NGHTTP2_HTTP_1_1_REQUIRED } = constants;
const IDLE_MS = 60_000;
const PING_DEADLINE_MS = 5000;
const SILENT_MS = 10_000;
const ASSUMED_STREAMS = 100;
const NEEDS_HTTP1 = "the server takes only HTTP/1.1 (HTTP_1_1_REQUIRED), which the next request will use";

interface OpenStream {
  readonly stream: ClientHttp2Stream;
  readonly response: Http2Response;
  readonly repeatable: boolean;
}

/**
 * An HTTP/2 connection. undici 7's HTTP/2 client does not fit effects: it holds a POST back until every other stream has
 * ended, and on GOAWAY it drops responses that are still due and queues their requests again.
 */
export class Http2Connection implements ServerConnection {
  readonly #socket: Socket;
  readonly #origin: URL;
  readonly #needsHttp1: () => void;
  readonly #transport: Http2Transport;
  readonly #session: ClientHttp2Session;
  readonly #idle: NodeJS.Timeout;
  readonly #streams = new Map<number, OpenStream>();
  #limit = ASSUMED_STREAMS;
  #retired = false;
  #heardAt = -Infinity;
  #ping: Promise<boolean> | undefined;

  constructor(socket: Socket, origin: URL, needsHttp1: () => void) {
    this.#socket = socket;
    this.#origin = origin;
    this.#needsHttp1 = needsHttp1;
    this.#transport = new Http2Transport(socket, {
      isOpen: (id) => this.#streams.has(id),
      headers: (id, fields, last) => this.#receive(id, last, (response) => response.headers(fields)),
      data: (id, piece, counted, last) =>
        this.#receive(id, last, (response) => response.data(piece, counted)),
      reset: (id, code) => this.#onReset(id, code),
      goAway: (lastId, code) => this.#onGoAway(lastId, code),
      broken: (error) => this.close(error),
    });
    this.#session = connect(origin, {
      createConnection: () => this.#transport,
      settings: {
        headerTableSize: TABLE_BYTES,
        enablePush: false,
        initialWindowSize: STREAM_WINDOW,
        maxHeaderListSize: MAX_HEADER_BYTES,
      },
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
  }

  get capacity(): number {
    return this.#retired || this.#session.destroyed ? 0 : this.#limit;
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
        else this.#retire();
        return alive;
      });
    return this.#ping;
  }

  send(request: UpstreamRequest, done: () => void): Promise<Answer> {
    return new Promise((answered, failed) => {
      const stream = this.#open(request, done);
      const { id = 0 } = stream;
      const response = new Http2Response({
        earlyHints: (headers) => request.earlyHints(headers),
        answered,
        failed,
        grant: (bytes) => this.#transport.grant(id, bytes),
      });
      const open = { stream, response, repeatable: request.repeatable ?? false };
      this.#streams.set(id, open);
      const forget = onAbort(request.signal, () => cancel(open, request.signal.reason as Error));
      stream.on("error", (error) => response.fail(error)).resume();
      stream.once("close", () => {
        if (!response.over) response.fail(new Error("the stream ended early"));
        forget();
        this.#streams.delete(id);
        if (this.#retired) this.#retire();
        else this.#idle.refresh();
        done();
      });
      // A read does not wait for this ping. If the connection has died unnoticed, the read is retried on another.
      const silence = performance.now() - this.#heardAt;
      if (silence > SILENT_MS && silence < Infinity) {
        void this.confirm().then((alive) => {
          if (!alive && open.repeatable && response.stage === "unheard")
            cancel(open, new Error("the server fell silent"));
        });
      }
      upload(request.body, stream);
    });
  }

  close(error = new Error("the connection was closed")): void {
    this.#retired = true;
    clearTimeout(this.#idle);
    for (const { response } of this.#streams.values()) response.fail(error);
    this.#session.destroy(error);
    this.#transport.destroy();
    this.#socket.destroy();
  }

  #open(request: UpstreamRequest, done: () => void): ClientHttp2Stream {
    const headers = {
      ":method": request.method,
      ":authority": this.#origin.host,
      ":scheme": "https",
      ":path": request.path,
      ...recordOf(request.headers),
    };
    try {
      if (this.capacity === 0) throw new Error("the connection closed");
      request.leaving();
      return this.#session.request(headers, { endStream: request.body === undefined });
    } catch (error) {
      done();
      throw error;
    }
  }

  #receive(id: number, last: boolean, take: (response: Http2Response) => void): void {
    const open = this.#streams.get(id);
    if (open === undefined || open.response.over) return;
    this.#heardAt = performance.now();
    try {
      take(open.response);
      if (!last) return;
      open.response.end(open.stream);
      this.#transport.endStream(id);
    } catch (error) {
      if (!(error instanceof BadAnswer)) throw error;
      cancel(open, error);
    }
  }

  #onReset(id: number, code: number): void {
    const response = this.#streams.get(id)?.response;
    if (response === undefined || response.over) return;
    if (code === NGHTTP2_HTTP_1_1_REQUIRED) {
      this.#needsHttp1();
      this.#retire();
      // Unlike REFUSED_STREAM, this code does not promise that the server did nothing.
      response.fail(new AskAgain(NEEDS_HTTP1));
    } else if (code === NGHTTP2_REFUSED_STREAM && response.stage === "unheard") {
      response.fail(new NotProcessed("the server turned it away unprocessed (REFUSED_STREAM)"));
    } else if (code === NGHTTP2_NO_ERROR && (response.stage === "body" || response.stage === "trailers")) {
      // Chromium takes the body so far for the whole.
      response.end();
    } else response.fail(new BadAnswer(`the server reset the stream, with HTTP/2 error code ${code}`));
  }

  #onGoAway(lastId: number, code: number): void {
    const needsHttp1 = code === NGHTTP2_HTTP_1_1_REQUIRED;
    if (needsHttp1) this.#needsHttp1();
    this.#retire();
    for (const [id, open] of this.#streams) {
      if (open.response.stage !== "unheard") continue;
      const reason = needsHttp1
        ? NEEDS_HTTP1
        : "the server closed its connection without processing it (GOAWAY)";
      if (id > lastId) cancel(open, new NotProcessed(reason));
      else if (needsHttp1 && open.repeatable) cancel(open, new AskAgain(reason));
    }
  }

  /** Takes no more requests, and closes once those under way are over. */
  #retire(): void {
    this.#retired = true;
    if (this.#streams.size === 0) this.close();
  }
}

/** Node sends RST_STREAM with CANCEL only for its own AbortError, which is costly to make. A finished stream needs none. */
function cancel({ stream, response }: OpenStream, error: Error): void {
  if (response.stage === "whole" && stream.writableFinished) return;
  response.fail(error);
  addAbortSignal(AbortSignal.abort(error), stream);
}

function upload(body: UpstreamRequest["body"], stream: ClientHttp2Stream): void {
  if (body === undefined) return;
  if (Buffer.isBuffer(body)) return void stream.end(body);
  const source = Readable.from(body, { objectMode: false });
  source.on("error", (error) => stream.destroy(error)).pipe(stream);
}
