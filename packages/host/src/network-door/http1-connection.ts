import type { Socket } from "node:net";
import { Readable } from "node:stream";
import type { Client, Dispatcher } from "undici";
import { linesOfRaw, MAX_HEADER_BYTES, recordOf } from "../http/headers.ts";
import { ignore, onAbort } from "../runtime/signals.ts";
import { clientOn, type DialedSocket } from "./dial.ts";
import { type Answer, FRESH_MS, type ServerConnection, type UpstreamRequest } from "./server-connection.ts";

const IDLE_MS = 30_000;

/** An HTTP/1.1 connection, through undici. */
export class Http1Connection implements ServerConnection {
  readonly #dialed: DialedSocket;
  readonly #origin: URL;
  readonly #client: Client;
  #heardAt = performance.now();
  #spent = false;

  constructor(dialed: DialedSocket, origin: URL) {
    this.#dialed = dialed;
    this.#origin = origin;
    this.#client = clientOn(dialed.socket, {
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveTimeout: IDLE_MS,
      keepAliveMaxTimeout: IDLE_MS,
      maxHeaderSize: MAX_HEADER_BYTES,
    });
    // undici takes charge of the socket only with the first request, which may never come.
    dialed.socket.setTimeout(IDLE_MS, () => this.close());
  }

  get capacity(): number {
    return this.#spent || this.#dialed.socket.destroyed ? 0 : 1;
  }

  get fresh(): boolean {
    return performance.now() - this.#heardAt < FRESH_MS;
  }

  confirm(): Promise<boolean> {
    this.close();
    return Promise.resolve(false);
  }

  send(request: UpstreamRequest, done: () => void): Promise<Answer> {
    const { socket, forwarder } = this.#dialed;
    socket.setTimeout(0);
    const options: Dispatcher.DispatchOptions = {
      method: request.method,
      path: forwarder === undefined ? request.path : this.#origin.origin + request.path,
      headers: [
        ["host", this.#origin.host],
        ...request.headers,
        ...Object.entries(forwarder?.headers ?? {}),
      ].flat(),
      // undici takes any async iterable, though its types do not say so.
      body: (request.body ?? null) as Buffer | null,
      upgrade: request.upgrade ? "websocket" : null,
    };

    return new Promise((resolve, reject) => {
      let body: Readable | undefined;
      let due = Infinity;
      const stopTolerating = tolerateContinue(socket);
      const forget = onAbort(request.signal, () => this.close());
      const finish = (): void => {
        forget();
        this.#heardAt = performance.now();
        // Only after this callback does undici close a connection that cannot be used again.
        queueMicrotask(done);
      };
      this.#client.dispatch(options, {
        onConnect: () => request.leaving(),
        onHeaders: (status, raw, resume, statusText) => {
          const headers = linesOfRaw(raw);
          if (status === 103) request.earlyHints(headers);
          if (status < 200) return true;
          stopTolerating();
          due = Number(recordOf(headers)["content-length"] ?? Infinity);
          body = new Readable({ read: resume, highWaterMark: 64 * 1024 }).on("error", ignore);
          resolve({ kind: "response", protocol: "http/1.1", status, statusText, headers, body });
          return true;
        },
        onUpgrade: (status, raw) => {
          stopTolerating();
          this.#spent = true;
          finish();
          resolve({
            kind: "upgraded",
            protocol: "http/1.1",
            status,
            statusText: "",
            headers: linesOfRaw(raw ?? []),
            socket,
          });
        },
        // Never pause at the last byte: undici would take the server's close for a truncated body.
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
    this.#dialed.socket.destroy();
  }
}

/**
 * Some servers send "100 Continue" unasked. Browsers skip it, but undici 7 drops the connection, which would lose an
 * effect's response. It does skip 102, so this changes the one digit before undici reads it.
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
