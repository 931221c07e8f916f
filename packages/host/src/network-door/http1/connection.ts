import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { isLength } from "../../http/headers.ts";
import { onAbort } from "../../runtime/signals.ts";
import { AnswerBody } from "../connection/answer-body.ts";
import { Http1Answer } from "./answer.ts";
import type { Http1Head } from "./framing.ts";
import { headOf, writeBody } from "./writing.ts";
import {
  type DialedSocket,
  type Answer,
  FRESH_MS,
  type ServerConnection,
  type UpstreamRequest,
} from "../connection/server-connection.ts";

const IDLE_MS = 30_000;
/** Of the idle time that a server promises, this much is left for the way there and back. */
const PROMISE_MARGIN_MS = 2000;
/** A longer body may still be on its way when the server answers. */
const AT_ONCE_BYTES = 16 * 1024;

/** What the request in progress does with its connection's events. */
interface Turn {
  data(chunk: Buffer): void;
  end(): void;
  fail(error: unknown): void;
}

/** An HTTP/1.1 connection. undici's client does not fit: its parser refuses many answers that browsers take. */
export class Http1Connection implements ServerConnection {
  readonly #dialed: DialedSocket;
  readonly #socket: Socket;
  readonly #origin: URL;
  #turn: Turn | undefined;
  #freshUntil = performance.now() + FRESH_MS;
  /** The same by the wall clock, which alone runs while the machine sleeps. */
  #freshUntilDate = Date.now() + FRESH_MS;
  #upgraded = false;
  readonly #listeners = {
    // Bytes that nobody asked for would be taken for the next answer.
    data: (chunk: Buffer): void => (this.#turn ? this.#turn.data(chunk) : this.close()),
    end: (): void => (this.#turn ? this.#turn.end() : this.close()),
    error: (error: Error): void => this.#turn?.fail(error),
    close: (): void => this.#turn?.fail(new Error("the connection closed")),
    timeout: (): void => this.close(),
  };

  constructor(dialed: DialedSocket, origin: URL) {
    this.#dialed = dialed;
    this.#socket = dialed.socket;
    this.#origin = origin;
    for (const [event, listener] of Object.entries(this.#listeners)) this.#socket.on(event, listener);
    this.#socket.setTimeout(IDLE_MS).resume();
  }

  get capacity(): number {
    return this.#upgraded || this.#socket.destroyed ? 0 : 1;
  }

  get fresh(): boolean {
    return performance.now() < this.#freshUntil && Date.now() < this.#freshUntilDate;
  }

  confirm(): Promise<boolean> {
    this.close();
    return Promise.resolve(false);
  }

  send(request: UpstreamRequest, done: () => void): Promise<Answer> {
    const socket = this.#socket;
    return new Promise((resolve, reject) => {
      let [head, body]: [Http1Head?, AnswerBody?] = [];
      let [uploading, heldBack] = [false, false];
      const answer = new Http1Answer(request, {
        head: (found) => {
          const { status, statusText, headers } = (head = found);
          if (status === 103) request.earlyHints(headers);
          if (status < 200) return;
          body = new AnswerBody(() => this.#turn === turn && socket.resume());
          resolve({ kind: "response", protocol: "http/1.1", status, statusText, headers, body });
        },
        data: (chunk) => {
          if (body?.add(chunk) !== false) return;
          heldBack = true;
          socket.pause();
        },
      });
      const release = (): void => {
        this.#turn = undefined;
        forget();
        queueMicrotask(done);
      };
      const fail = (error: unknown): void => {
        if (this.#turn !== turn) return;
        release();
        this.close();
        reject(error);
        if (answer.whole) body?.finish();
        else body?.breakOff(error as Error);
      };
      const settle = (): void => {
        // A server may accept a request before it has read the body, and Chromium then sends the rest.
        if (this.#turn !== turn || !head || !answer.whole || (uploading && head.status < 400)) return;
        release();
        body?.finish();
        if (uploading || request.upgrade || answer.doubtful || !head.keepAlive) this.close();
        else this.#rest(heldBack ? undefined : head.idleSeconds);
      };
      const reading = (step: () => void): void => {
        try {
          step();
          settle();
        } catch (error) {
          fail(error);
        }
      };
      const turn: Turn = {
        fail,
        data: (chunk) =>
          reading(() => {
            const rest = answer.take(chunk);
            if (!answer.whole || head?.status !== 101) return;
            release();
            this.#handOver(rest);
            const { status, statusText, headers } = head;
            resolve({ kind: "upgraded", protocol: "http/1.1", status, statusText, headers, socket });
          }),
        // Without TLS, Chromium takes a head that lacks its blank line. For an effect that is too little to be sure of.
        end: () => reading(() => answer.finish(request.isRead === true && !(socket instanceof TLSSocket))),
      };
      this.#turn = turn;
      let forget = (): void => undefined;
      forget = onAbort(request.signal, () => fail(request.signal.reason));
      reading(() => {
        if (this.#turn !== turn) return;
        const upload = this.#write(request);
        uploading = upload !== undefined;
        upload?.then(() => reading(() => (uploading = false)), fail);
      });
    });
  }

  close(): void {
    this.#socket.destroy();
  }

  /** Returns a promise while a long or streamed body is on its way. */
  #write({ method, path, headers, body, upgrade, ...request }: UpstreamRequest): Promise<void> | undefined {
    const { socket, forwarder } = this.#dialed;
    if (this.capacity === 0) throw new Error("the connection closed");
    const declared = headers.find(isLength)?.[1];
    const length = Buffer.isBuffer(body) ? String(body.length) : body ? declared : declared && "0";
    const target = forwarder ? this.#origin.origin + path : path;
    if (/[ \t]/.test(method + target)) throw new Error("the request's address holds white space");
    const head = headOf(`${method} ${target} HTTP/1.1`, [
      ["Host", this.#origin.host],
      ["Connection", upgrade ? "Upgrade" : "keep-alive"],
      ...(upgrade ? [["Upgrade", "websocket"] as const] : []),
      ...(length ? [["Content-Length", length] as const] : []),
      ...(body && !length ? [["Transfer-Encoding", "chunked"] as const] : []),
      ...headers.filter((line) => !isLength(line)),
      ...Object.entries(forwarder?.headers ?? {}),
    ]);
    request.leaving();
    socket.setTimeout(0);
    const atOnce = Buffer.isBuffer(body) && body.length <= AT_ONCE_BYTES;
    socket.write(atOnce ? Buffer.concat([head, body]) : head);
    if (body === undefined || atOnce) return undefined;
    return writeBody(socket, Buffer.isBuffer(body) ? [body] : body, length ? Number(length) : undefined);
  }

  /** `idleSeconds` is the server's promise. It is of no use after a slow reader, since the server's clock began earlier. */
  #rest(idleSeconds: number | undefined): void {
    const promisedMs = (idleSeconds ?? 0) * 1000;
    const trustedMs = promisedMs ? Math.max(promisedMs / 2, promisedMs - PROMISE_MARGIN_MS) : FRESH_MS;
    this.#freshUntil = performance.now() + trustedMs;
    this.#freshUntilDate = Date.now() + Math.min(trustedMs, IDLE_MS);
    this.#socket.setTimeout(IDLE_MS).resume();
  }

  #handOver(rest: Buffer): void {
    this.#upgraded = true;
    this.#socket.pause();
    for (const [event, listener] of Object.entries(this.#listeners)) this.#socket.off(event, listener);
    if (rest.length > 0) this.#socket.unshift(rest);
  }
}
