import { ignore, LightAbortController, type Signal } from "../runtime/signals.ts";
import { dial } from "./dial.ts";
import { queuedResolver } from "./dns-queue.ts";
import { Http1Connection } from "./http1/connection.ts";
import { LaneTls } from "./tls/lane-tls.ts";
import { type Checkout, Pool } from "./pool.ts";
import { askDns, type Destination, type UpstreamOptions } from "./route.ts";
import {
  type DialedSocket,
  type Answer,
  AskAgain,
  BadAnswer,
  type UpstreamRequest,
} from "./connection/server-connection.ts";
import { parseProxySettings, type ProxySettings } from "./connection/upstream-proxy.ts";

/** Enough to use up every stale pooled connection to a server that has restarted. */
const MAX_TRIES = 8;
/** As often as Chromium 156 sends a request that the server turns away. */
const MAX_REFUSALS = 3;
/** Beyond this many destinations, those with no connection are forgotten, the longest unused first. */
const REMEMBERED_POOLS = 500;

/** One lane's connections to servers. No connection, and so no TLS session, is shared with another lane. */
export class Upstream {
  readonly #options: UpstreamOptions;
  readonly #proxies: ProxySettings;
  readonly #tls: LaneTls;
  readonly #pools = new Map<string, Pool>();
  readonly #closed = new LightAbortController();

  constructor(options: UpstreamOptions) {
    this.#options = { ...options, resolve: queuedResolver(options.resolve ?? askDns, this.#closed) };
    this.#tls = new LaneTls(options);
    this.#proxies = parseProxySettings(options.env ?? {});
  }

  /**
   * An effect is written to one connection at most. A read is retried if a reused connection turns out dead, or if the server
   * asks for it again.
   */
  async send(destination: Destination, request: UpstreamRequest, kind: "read" | "effect"): Promise<Answer> {
    if (destination.upgrade) {
      const connection = new Http1Connection(
        await this.#dial(destination, request.signal),
        destination.origin,
      );
      return connection.send(request, ignore);
    }
    const repeatable = kind === "read" && (request.body === undefined || Buffer.isBuffer(request.body));
    for (let tries = 1, refusals = 0; ; tries += 1) {
      const { connection, reused, release, died } = await this.#checkout(
        destination,
        request.signal,
        repeatable,
      );
      let stage = "unsent" as "unsent" | "stopped" | "written";
      const leaving = (): void => {
        const first = stage === "unsent";
        stage = "stopped";
        if (!first) throw new Error("the request was about to be written twice");
        request.leaving();
        stage = "written";
      };
      try {
        return await connection.send({ ...request, leaving, repeatable }, release);
      } catch (error) {
        if (request.signal.aborted || stage === "stopped" || error instanceof BadAnswer) throw error;
        const refused = error instanceof AskAgain;
        if (!refused) died();
        const mayRetry =
          stage === "unsent"
            ? connection.capacity === 0
            : repeatable && (refused ? ++refusals < MAX_REFUSALS : reused);
        if (!mayRetry || tries === MAX_TRIES) throw error;
      }
    }
  }

  close(): void {
    this.#closed.abort(new Error("the lane's door closed"));
    for (const pool of this.#pools.values()) pool.close();
  }

  /** A request that cannot be retried gets only a connection that is known to be alive. */
  async #checkout(destination: Destination, signal: Signal, repeatable: boolean): Promise<Checkout> {
    for (;;) {
      const pool = this.#pool(destination);
      const checkout = await pool.checkout(signal, repeatable);
      if (repeatable || checkout.trusted || (await checkout.connection.confirm())) return checkout;
      checkout.died();
      checkout.release();
      if (!checkout.reused && !pool.http1Only) throw new Error("the server fell silent on a new connection");
    }
  }

  #pool(destination: Destination): Pool {
    const key = `${destination.origin.origin} ${destination.mayBePrivate}`;
    const pool =
      this.#pools.get(key) ??
      new Pool(destination.origin, (http1Only) => this.#dial({ ...destination, http1Only }, this.#closed));
    this.#pools.delete(key);
    for (const [oldest, { empty }] of this.#pools) {
      if (this.#pools.size < REMEMBERED_POOLS) break;
      if (empty) this.#pools.delete(oldest);
    }
    this.#pools.set(key, pool);
    return pool;
  }

  #dial(destination: Destination, signal: Signal): Promise<DialedSocket> {
    return dial(destination, this.#options, this.#proxies, this.#tls, signal);
  }
}
