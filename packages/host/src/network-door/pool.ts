import { onAbort, type Signal } from "../runtime/signals.ts";
import { Http1Connection } from "./http1/connection.ts";
import { IdleLimit } from "./idle-limit.ts";
import type { DialedSocket, ServerConnection } from "./connection/server-connection.ts";

/** As many as Chromium opens to one HTTP/1.1 server. More handshakes cost more than they save. */
const EAGER_CONNECTIONS = 6;
/** When no connection has come free for this long, slow responses hold them all, and more are opened. */
const STALL_MS = 100;
/** How long a spare idle connection may keep a server that serves one at a time from the next. */
const SPARE_MS = 250;

/** One request's share of a pooled connection. */
export interface Checkout {
  readonly connection: ServerConnection;
  /** Whether the connection was open before this request asked, so that it may have died unnoticed. */
  readonly reused: boolean;
  /** Whether an effect may use it with no ping. */
  readonly trusted: boolean;
  readonly release: () => void;
  /** Reports that the connection turned out dead. */
  readonly died: () => void;
}

interface Waiter {
  readonly repeatable: boolean;
  readonly take: (checkout: Checkout) => void;
  readonly fail: (error: unknown) => void;
}

interface Use {
  readonly protocol: DialedSocket["protocol"];
  inUse: number;
  used: boolean;
  /** When an answer last ended on it, by two clocks: only `wall` runs while the machine sleeps. */
  answeredAt?: { readonly awake: number; readonly wall: number } | undefined;
}

type Pooled = [ServerConnection, Use];

/** One lane's connections to one destination, and what they have shown of its server. */
export class Pool {
  readonly #origin: URL;
  readonly #dial: (http1Only: boolean) => Promise<DialedSocket>;
  readonly #connections = new Map<ServerConnection, Use>();
  readonly #waiters = new Set<Waiter>();
  readonly #idleLimit = new IdleLimit();
  #dialing = 0;
  /** Not assumed before a handshake has shown it: a burst to an HTTP/1.1 server would wait for two handshakes in a row. */
  #multiplexed = false;
  #http1Only = false;
  #hasAnswered = false;
  /** Whether the server serves another connection while one is idle. */
  #servesSeveral: "yes" | "perhaps not" | "unknown" = "unknown";
  #closed = false;
  #stall: NodeJS.Timeout | undefined;
  #spare: NodeJS.Timeout | undefined;

  constructor(origin: URL, dial: (http1Only: boolean) => Promise<DialedSocket>) {
    this.#origin = origin;
    this.#dial = dial;
  }

  /** Whether the server has answered `HTTP_1_1_REQUIRED`. */
  get http1Only(): boolean {
    return this.#http1Only;
  }

  get empty(): boolean {
    return this.#waiters.size + this.#connections.size + this.#dialing === 0;
  }

  /** A request that is not `repeatable` gets a connection that is trusted, or one that can be pinged. */
  checkout(signal: Signal, repeatable: boolean): Promise<Checkout> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = (): void => {
        this.#waiters.delete(waiter);
        forget();
      };
      const waiter: Waiter = {
        repeatable,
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
    this.#closed = true;
    clearTimeout(this.#stall);
    clearTimeout(this.#spare);
    for (const connection of this.#connections.keys()) connection.close();
  }

  #serve(): void {
    for (const waiter of this.#waiters) {
      const free = [...this.#connections].filter(([connection, { inUse }]) => inUse < connection.capacity);
      if (free.length === 0) break;
      const chosen = this.#choose(free, waiter);
      if (chosen === undefined) continue;
      this.#stall?.refresh();
      waiter.take(this.#checkOut(chosen));
    }
    const busy = [...this.#connections].filter(([{ capacity }, { inUse }]) => capacity > 0 && inUse > 0);
    this.#grow(this.#multiplexed ? 1 : EAGER_CONNECTIONS - busy.length);
  }

  #choose(free: Pooled[], { repeatable }: Waiter): Pooled | undefined {
    for (const [, use] of free) this.#idleLimit.stillOpen(idleMsOf(use) ?? 0);
    const chosen =
      free.find(([connection]) => connection.fresh) ??
      free.find((pooled) => this.#trusts(pooled)) ??
      free.find(([, { protocol }]) => repeatable || protocol === "h2");
    if (chosen === undefined) this.#closeAllButSpare(free);
    return chosen;
  }

  #trusts([connection, { answeredAt, used }]: Pooled): boolean {
    // A server that has never answered may yet turn a new HTTP/2 connection away, as for want of a client certificate.
    if (connection.fresh || (!used && this.#hasAnswered)) return true;
    if (answeredAt === undefined) return false;
    const silentMs = Math.max(performance.now() - answeredAt.awake, Date.now() - answeredAt.wall);
    return silentMs < this.#idleLimit.trustedMs;
  }

  /** Of the connections that are too long idle for an effect, the oldest stays open, to show how long the server lets it. */
  #closeAllButSpare(stale: Pooled[]): void {
    const [oldest, another] = stale.filter(([, use]) => use.answeredAt !== undefined);
    if (another !== undefined) this.#servesSeveral = "yes";
    const spare = this.#servesSeveral === "perhaps not" ? undefined : oldest;
    for (const [connection] of stale) if (connection !== spare?.[0]) this.#drop(connection);
    if (spare === undefined || this.#servesSeveral === "yes") return;
    this.#spare ??= setTimeout(() => {
      this.#servesSeveral = "perhaps not";
      if (spare[1].inUse === 0) this.#drop(spare[0]);
    }, SPARE_MS).unref();
  }

  #drop(connection: ServerConnection): void {
    this.#connections.delete(connection);
    connection.close();
  }

  #checkOut(pooled: Pooled): Checkout {
    const [connection, use] = pooled;
    const [reused, trusted, idleMs] = [use.used, this.#trusts(pooled), idleMsOf(use)];
    use.inUse += 1;
    use.used = true;
    const release = (): void => {
      use.inUse -= 1;
      const answered = connection.fresh && connection.capacity > 0;
      use.answeredAt = answered ? { awake: performance.now(), wall: Date.now() } : undefined;
      this.#hasAnswered ||= answered;
      clearTimeout(this.#spare);
      this.#spare = undefined;
      this.#serve();
    };
    const died = (): void => {
      if (idleMs !== undefined) this.#idleLimit.ended(idleMs);
    };
    return { connection, reused, trusted, release, died };
  }

  /** Opens connections for the waiting requests, up to `atOnce` at a time. */
  #grow(atOnce: number): void {
    while (this.#dialing < Math.min(atOnce, this.#waiters.size)) void this.#addConnection();
    if (this.#multiplexed || this.#waiters.size <= this.#dialing) return;
    this.#stall ??= setTimeout(() => {
      this.#stall = undefined;
      if (!this.#multiplexed) this.#grow(EAGER_CONNECTIONS);
    }, STALL_MS).unref();
  }

  async #addConnection(): Promise<void> {
    this.#dialing += 1;
    try {
      const dialed = await this.#dial(this.#http1Only);
      const http2 = dialed.protocol === "h2" ? await import("./http2/connection.ts") : undefined;
      const { socket } = dialed;
      if (this.#closed || socket.readableEnded) socket.destroy();
      if (socket.destroyed) throw new Error("the server closed the connection");
      this.#multiplexed = http2 !== undefined;
      if (http2 === undefined) this.#add(new Http1Connection(dialed, this.#origin), dialed);
      else if (this.#http1Only || this.#hasRoom()) socket.destroy();
      else this.#add(new http2.Http2Connection(socket, this.#origin, () => this.#keepToHttp1()), dialed);
    } catch (error) {
      // While some connection works, a failed dial fails one request and not the whole queue.
      const failed = [...this.#waiters].slice(0, this.#connections.size === 0 ? undefined : 1);
      for (const waiter of failed) waiter.fail(error);
    }
    this.#dialing -= 1;
    this.#serve();
  }

  #hasRoom(): boolean {
    return [...this.#connections].some(
      ([{ capacity }, use]) => use.protocol === "h2" && use.inUse < capacity,
    );
  }

  #keepToHttp1(): void {
    this.#http1Only = true;
    this.#multiplexed = false;
  }

  #add(connection: ServerConnection, { socket, protocol }: DialedSocket): void {
    const use: Use = { protocol, inUse: 0, used: this.#waiters.size === 0 };
    this.#connections.set(connection, use);
    socket.once("close", () => {
      const idleMs = idleMsOf(use);
      if (this.#connections.delete(connection) && idleMs !== undefined) this.#idleLimit.ended(idleMs);
      this.#serve();
    });
  }
}

/** Only the time after an answer counts: servers have another limit for a connection's first request. */
function idleMsOf({ inUse, answeredAt }: Use): number | undefined {
  return inUse === 0 && answeredAt !== undefined ? performance.now() - answeredAt.awake : undefined;
}
