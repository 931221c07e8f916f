import { onAbort, type Signal } from "../runtime/signals.ts";
import type { DialedSocket } from "./dial.ts";
import { Http1Connection } from "./http1-connection.ts";
import { Http2Connection } from "./http2-connection.ts";
import type { ServerConnection } from "./server-connection.ts";

/** As many as Chromium opens to one HTTP/1.1 server. More handshakes cost more than they save. */
const EAGER_CONNECTIONS = 6;
/** When no connection has come free for this long, slow responses hold them all, and more are opened. */
const STALL_MS = 100;

/** One request's share of a pooled connection. */
export interface Checkout {
  readonly connection: ServerConnection;
  /** Whether the connection was open before this request asked, so that it may have died unnoticed. */
  readonly reused: boolean;
  readonly release: () => void;
}

interface Waiter {
  readonly take: (checkout: Checkout) => void;
  readonly fail: (error: unknown) => void;
}

/** One lane's connection pool for one destination. */
export class Pool {
  readonly #origin: URL;
  readonly #dial: () => Promise<DialedSocket>;
  readonly #emptied: () => void;
  readonly #connections = new Map<ServerConnection, { inUse: number; used: boolean }>();
  readonly #waiters = new Set<Waiter>();
  #dialing = 0;
  /** Assumed of HTTPS until a handshake says otherwise, so that a burst opens one connection and not six. */
  #multiplexed: boolean;
  #stall: NodeJS.Timeout | undefined;

  constructor(origin: URL, dial: () => Promise<DialedSocket>, emptied: () => void) {
    this.#origin = origin;
    this.#dial = dial;
    this.#emptied = emptied;
    this.#multiplexed = origin.protocol === "https:";
  }

  checkout(signal: Signal): Promise<Checkout> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = (): void => {
        this.#waiters.delete(waiter);
        forget();
      };
      const waiter: Waiter = {
        take: (checkout) => {
          leave();
          resolve(checkout);
        },
        fail: (error) => {
          leave();
          reject(error);
        },
      };
      const forget = onAbort(signal, () => waiter.fail(signal.reason));
      this.#waiters.add(waiter);
      this.#serve();
    });
  }

  close(): void {
    clearTimeout(this.#stall);
    for (const connection of this.#connections.keys()) connection.close();
  }

  #serve(): void {
    for (const waiter of this.#waiters) {
      const checkout = this.#checkOut();
      if (checkout === undefined) break;
      this.#stall?.refresh();
      waiter.take(checkout);
    }
    const usable = [...this.#connections.keys()].filter((connection) => connection.capacity > 0).length;
    this.#grow(this.#multiplexed ? 1 : EAGER_CONNECTIONS - usable);
    if (this.#waiters.size + this.#connections.size + this.#dialing === 0) this.#emptied();
  }

  #checkOut(): Checkout | undefined {
    const free = [...this.#connections].filter(([connection, { inUse }]) => inUse < connection.capacity);
    const [connection, use] = free.find(([candidate]) => candidate.fresh) ?? free[0] ?? [];
    if (connection === undefined || use === undefined) return undefined;
    const reused = use.used;
    use.inUse += 1;
    use.used = true;
    const release = (): void => {
      use.inUse -= 1;
      this.#serve();
    };
    return { connection, reused, release };
  }

  /** Opens connections for the waiting requests, up to `atOnce` at a time. */
  #grow(atOnce: number): void {
    while (this.#dialing < Math.min(atOnce, this.#waiters.size)) void this.#addConnection();
    if (this.#multiplexed || this.#waiters.size <= this.#dialing) return;
    this.#stall ??= setTimeout(() => {
      this.#stall = undefined;
      this.#grow(EAGER_CONNECTIONS);
    }, STALL_MS).unref();
  }

  async #addConnection(): Promise<void> {
    this.#dialing += 1;
    try {
      const dialed = await this.#dial();
      const { socket, protocol } = dialed;
      if (socket.destroyed) throw new Error("the server closed the connection");
      this.#multiplexed = protocol === "h2";
      const connection = this.#multiplexed
        ? new Http2Connection(socket, this.#origin)
        : new Http1Connection(dialed, this.#origin);
      this.#connections.set(connection, { inUse: 0, used: this.#waiters.size === 0 });
      socket.once("close", () => {
        this.#connections.delete(connection);
        this.#serve();
      });
    } catch (error) {
      // While some connection works, a failed dial fails one request and not the whole queue.
      const failed = [...this.#waiters].slice(0, this.#connections.size === 0 ? undefined : 1);
      for (const waiter of failed) waiter.fail(error);
    }
    this.#dialing -= 1;
    this.#serve();
  }
}
