import type { Socket } from "node:net";
import { Readable } from "node:stream";
import type { Client, Dispatcher } from "undici";
import { linesOfRaw, MAX_HEADER_BYTES, recordOf } from "../http/headers.ts";
import { ignore, onAbort } from "../runtime/signals.ts";
import { clientOn, type Connection } from "./dial.ts";
import { type Answer, FRESH_MS, type Line, type Sending } from "./line.ts";

const IDLE_MS = 30_000;

/** An HTTP/1.1 connection, spoken by undici. */
export class Http1Line implements Line {
  readonly #connection: Connection;
  readonly #origin: URL;
  readonly #client: Client;
  #heardAt = performance.now();
  #spent = false;

  constructor(connection: Connection, origin: URL) {
    this.#connection = connection;
    this.#origin = origin;
    this.#client = clientOn(connection.socket, {
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveTimeout: IDLE_MS,
      keepAliveMaxTimeout: IDLE_MS,
      maxHeaderSize: MAX_HEADER_BYTES,
    });
    // undici takes charge of the socket only with the first request, which may never come.
    connection.socket.setTimeout(IDLE_MS, () => this.close());
  }

  get capacity(): number {
    return this.#spent || this.#connection.socket.destroyed ? 0 : 1;
  }

  get fresh(): boolean {
    return performance.now() - this.#heardAt < FRESH_MS;
  }

  confirm(): Promise<boolean> {
    this.close();
    return Promise.resolve(false);
  }

  send(sending: Sending, done: () => void): Promise<Answer> {
    const { socket, forwarder } = this.#connection;
    socket.setTimeout(0);
    const options: Dispatcher.DispatchOptions = {
      method: sending.method,
      path: forwarder === undefined ? sending.path : this.#origin.origin + sending.path,
      headers: [
        ["host", this.#origin.host],
        ...sending.headers,
        ...Object.entries(forwarder?.headers ?? {}),
      ].flat(),
      // undici takes any async iterable, though its types do not say so.
      body: (sending.body ?? null) as Buffer | null,
      upgrade: sending.upgrade ? "websocket" : null,
    };

    return new Promise((resolve, reject) => {
      let body: Readable | undefined;
      let due = Infinity;
      const stopTolerating = tolerateContinue(socket);
      const forget = onAbort(sending.signal, () => this.close());
      const finish = (): void => {
        forget();
        this.#heardAt = performance.now();
        // Only after this callback does undici close a connection that cannot be used again.
        queueMicrotask(done);
      };
      this.#client.dispatch(options, {
        onConnect: () => sending.leaving(),
        onHeaders: (status, raw, resume, statusText) => {
          const headers = linesOfRaw(raw);
          if (status === 103) sending.earlyHints(headers);
          if (status < 200) return true;
          stopTolerating();
          due = Number(recordOf(headers)["content-length"] ?? Infinity);
          body = new Readable({ read: resume, highWaterMark: 64 * 1024 }).on("error", ignore);
          resolve({ kind: "response", status, statusText, headers, body });
          return true;
        },
        onUpgrade: (status, raw) => {
          stopTolerating();
          this.#spent = true;
          finish();
          resolve({ kind: "upgraded", status, statusText: "", headers: linesOfRaw(raw ?? []), socket });
        },
        // Paused at the last byte, undici would take the server's close for a cut.
        onData: (chunk) => {
          due -= chunk.length;
          return chunk.length === 0 || (body?.push(chunk) ?? true) || due <= 0;
        },
        onComplete: () => {
          body?.push(null);
          finish();
        },
        onError: (error) => {
          this.close();
          body?.destroy(error);
          finish();
          reject(error);
        },
      });
    });
  }

  close(): void {
    this.#client.destroy().catch(ignore);
    this.#connection.socket.destroy();
  }
}

/**
 * Some servers say "100 Continue" unasked. Browsers skip it, but undici 7 drops the connection, which would
 * lose an effect's answer. It does skip 102, so this changes the one digit before undici reads it.
 */
function tolerateContinue(socket: Socket): () => void {
  const peek = (): void => {
    const chunk = socket.read() as Buffer | null;
    if (chunk === null) return;
    if (/^HTTP\/1\.[01] 100\b/.test(chunk.toString("latin1", 0, 13))) chunk.write("2", 11);
    socket.unshift(chunk);
  };
  socket.prependListener("readable", peek);
  return () => socket.off("readable", peek);
}
