import { EventEmitter, setMaxListeners } from "node:events";
import { isErrorCode, LaneproofError, type Standing } from "@laneproof/core";
import { noSuchPage } from "../browser/contexts/pages.ts";
import type { CdpEvent, CdpReply, Method, ParamsOf, ResultOf } from "../browser/pipe.ts";
import type { ClientSocket } from "../command-door/client-socket.ts";
import type { Lane } from "../lane/lane.ts";

type DoorMessage = CdpReply & { id?: number; method?: string; sessionId?: string };

/** The command door's end of an in-process socket. */
class InnerSocket extends EventEmitter implements ClientSocket {
  readonly bufferedAmount = 0;
  readonly send: (text: string) => void;
  readonly close: () => void;

  constructor(send: (text: string) => void, close: () => void) {
    super();
    this.send = send;
    this.close = close;
  }

  // The tools await their replies, so no back-pressure is needed.
  pause(): void {}
  resume(): void {}
  terminate(): void {}
}

/** The tools' in-process CDP client. The command door checks it and disconnects it like any other. */
export class DoorClient extends EventEmitter<{ message: [message: DoorMessage] }> {
  /** Makes a passive client count as connected to the lane. */
  readonly attend: () => void;
  readonly #socket: InnerSocket;
  readonly #closing = new AbortController();
  readonly #waiting = new Map<number, (reply: CdpReply) => void>();
  /** Far above the command ids of a Playwright that shares this connection. */
  #lastId = 2 ** 40;

  constructor(lane: Lane, standing: Standing, { passive = false } = {}) {
    super();
    setMaxListeners(0, this, this.closed);
    lane.clients.admit(standing);
    this.#socket = new InnerSocket(
      // Each message gets its own event-loop turn, as on a socket, so that Playwright handles a reply before the next event.
      (text) => void setImmediate(() => this.#receive(JSON.parse(text) as DoorMessage)),
      () => void setImmediate(() => this.close()),
    );
    lane.clients.connect(this.#socket, standing, { forTools: true, passive });
    this.attend = () => lane.clients.attend(this.#socket);
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  post(message: object): void {
    this.#socket.emit("message", Buffer.from(JSON.stringify(message)));
  }

  async send<M extends Method>(method: M, params?: ParamsOf<M>, sessionId?: string): Promise<ResultOf<M>> {
    this.closed.throwIfAborted();
    const id = ++this.#lastId;
    const { result, error } = await new Promise<CdpReply>((resolve) => {
      this.#waiting.set(id, resolve);
      this.post({ id, method, params, sessionId });
    });
    this.closed.throwIfAborted();
    if (error === undefined) return result as ResultOf<M>;
    const [, code, rest = ""] = /^(\w+): (.*)$/s.exec(error.message) ?? [];
    if (isErrorCode(code)) throw new LaneproofError(code, rest);
    throw new LaneproofError("INVALID", `Chromium refused ${method}: ${error.message}.`);
  }

  /** Calls `listener` for one session's events, until the returned function is called. */
  listen(sessionId: string, listener: (event: CdpEvent) => void): () => void {
    const hear = (message: DoorMessage): void => {
      if (message.method !== undefined && message.sessionId === sessionId) listener(message as CdpEvent);
    };
    this.on("message", hear);
    return () => this.off("message", hear);
  }

  close(): void {
    if (this.closed.aborted) return;
    this.#closing.abort(noSuchPage());
    this.#socket.emit("close");
    for (const answer of this.#waiting.values()) answer({});
    this.#waiting.clear();
  }

  #receive(message: DoorMessage): void {
    const answer = this.#waiting.get(message.id ?? 0);
    this.#waiting.delete(message.id ?? 0);
    if (answer) answer(message);
    else if (!this.closed.aborted) this.emit("message", message);
  }
}
