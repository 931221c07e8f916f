import { onAbort, type Signal } from "../runtime/signals.ts";
import type { Connection } from "./dial.ts";
import { Http1Line } from "./http1-line.ts";
import { Http2Line } from "./http2-line.ts";
import type { Line } from "./line.ts";

/** As many as Chromium opens to one HTTP/1.1 server. More handshakes cost more than they save. */
const EAGER_LINES = 6;
/** When no line has come free for this long, they are all held by slow answers, and more are opened. */
const STALL_MS = 100;

/** Room for one request on a line. */
export interface Checkout {
  readonly line: Line;
  /** Whether the line was open before this request asked, so that it may have died unnoticed. */
  readonly reused: boolean;
  readonly vacate: () => void;
}

interface Waiter {
  readonly take: (checkout: Checkout) => void;
  readonly fail: (error: unknown) => void;
}

/** One lane's connections to one destination. */
export class Pool {
  readonly #origin: URL;
  readonly #dial: () => Promise<Connection>;
  readonly #emptied: () => void;
  readonly #lines = new Map<Line, { inUse: number; used: boolean }>();
  readonly #waiters = new Set<Waiter>();
  #dialing = 0;
  /** Assumed of HTTPS until a handshake says otherwise, so that a burst opens one connection and not six. */
  #multiplexed: boolean;
  #stall: NodeJS.Timeout | undefined;

  constructor(origin: URL, dial: () => Promise<Connection>, emptied: () => void) {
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
    for (const line of this.#lines.keys()) line.close();
  }

  #serve(): void {
    for (const waiter of this.#waiters) {
      const checkout = this.#checkOut();
      if (checkout === undefined) break;
      this.#stall?.refresh();
      waiter.take(checkout);
    }
    const usable = [...this.#lines.keys()].filter((line) => line.capacity > 0).length;
    this.#grow(this.#multiplexed ? 1 : EAGER_LINES - usable);
    if (this.#waiters.size + this.#lines.size + this.#dialing === 0) this.#emptied();
  }

  #checkOut(): Checkout | undefined {
    const free = [...this.#lines].filter(([line, { inUse }]) => inUse < line.capacity);
    const [line, use] = free.find(([candidate]) => candidate.fresh) ?? free[0] ?? [];
    if (line === undefined || use === undefined) return undefined;
    const reused = use.used;
    use.inUse += 1;
    use.used = true;
    const vacate = (): void => {
      use.inUse -= 1;
      this.#serve();
    };
    return { line, reused, vacate };
  }

  /** Dials for those who wait, up to `atOnce` connections at a time. */
  #grow(atOnce: number): void {
    while (this.#dialing < Math.min(atOnce, this.#waiters.size)) void this.#addLine();
    if (this.#multiplexed || this.#waiters.size <= this.#dialing) return;
    this.#stall ??= setTimeout(() => {
      this.#stall = undefined;
      this.#grow(EAGER_LINES);
    }, STALL_MS).unref();
  }

  async #addLine(): Promise<void> {
    this.#dialing += 1;
    try {
      const connection = await this.#dial();
      const { socket, protocol } = connection;
      if (socket.destroyed) throw new Error("the server closed the connection");
      this.#multiplexed = protocol === "h2";
      const line = this.#multiplexed
        ? new Http2Line(socket, this.#origin)
        : new Http1Line(connection, this.#origin);
      this.#lines.set(line, { inUse: 0, used: this.#waiters.size === 0 });
      socket.once("close", () => {
        this.#lines.delete(line);
        this.#serve();
      });
    } catch (error) {
      // While some line works, a failed dial costs one request and not the whole queue.
      const failed = [...this.#waiters].slice(0, this.#lines.size === 0 ? undefined : 1);
      for (const waiter of failed) waiter.fail(error);
    }
    this.#dialing -= 1;
    this.#serve();
  }
}
