import type { ClientSocket } from "./client-socket.ts";

/** Flow control: how much one client may have in flight. A command counts 1, plus 1 for each 64 KiB. */
const WINDOW = 64;
const BYTES_PER_UNIT = 65_536;

/** A command that takes longer than this is waiting for something, such as a promise, and no longer counts. */
const TURN_MS = 100;

/**
 * Takes a client's messages in order, a few at a time. All lanes share one pipe to the browser, so a flood waits
 * in the client's own socket rather than in front of everybody else's commands.
 */
export class Inbox {
  readonly #socket: ClientSocket;
  readonly #handle: (message: Buffer, done: () => void) => void;
  readonly #queue: Buffer[] = [];
  #load = 0;
  #turn = 0;
  #timer: NodeJS.Timeout | undefined;
  #draining = false;
  #open = false;
  #holds = 0;

  constructor(socket: ClientSocket, handle: (message: Buffer, done: () => void) => void) {
    this.#socket = socket;
    this.#handle = handle;
    socket.on("message", (message: Buffer) => {
      this.#queue.push(message);
      this.#drain();
    });
  }

  open(): void {
    this.#open = true;
    this.#drain();
  }

  hold(until: Promise<unknown>): void {
    this.#holds++;
    void Promise.allSettled([until]).then(() => {
      this.#holds--;
      this.#drain();
    });
  }

  close(): void {
    this.#open = false;
    this.#queue.length = 0;
    clearTimeout(this.#timer);
    // The socket must be read for its closing handshake to finish.
    this.#socket.removeAllListeners("message").resume();
  }

  #drain(): void {
    if (this.#draining) return;
    this.#draining = true;
    while (this.#open && this.#holds === 0 && this.#load < WINDOW) {
      const message = this.#queue.shift();
      if (message === undefined) break;
      this.#take(message);
    }
    this.#draining = false;
    if (this.#queue.length === 0) return this.#socket.resume();
    this.#socket.pause();
    this.#timer ??= setTimeout(() => this.#nextTurn(), TURN_MS);
  }

  #take(message: Buffer): void {
    const weight = 1 + Math.floor(message.length / BYTES_PER_UNIT);
    const turn = this.#turn;
    this.#load += weight;
    this.#handle(message, () => {
      if (turn === this.#turn) this.#load -= weight;
      // Commands that the door answers itself must also leave room for other clients.
      if (this.#queue.length > 0) setImmediate(() => this.#drain());
    });
  }

  #nextTurn(): void {
    this.#timer = undefined;
    this.#turn++;
    this.#load = 0;
    this.#drain();
  }
}
