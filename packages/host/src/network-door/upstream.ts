import { ignore, type Signal, Stop } from "../runtime/signals.ts";
import { type Connection, dial } from "./dial.ts";
import { Http1Line } from "./http1-line.ts";
import type { Answer, Sending } from "./line.ts";
import { inOwnLine } from "./look-ups.ts";
import { type Checkout, Pool } from "./pool.ts";
import { askDns, type Destination, type UpstreamOptions } from "./route.ts";
import { parseProxySettings, type ProxySettings } from "./upstream-proxy.ts";

/** Enough to get past every idle connection of a server that has restarted. */
const MAX_TRIES = 8;

/** One lane's side of the web. No connection, and so no TLS session, is shared with another lane. */
export class Upstream {
  readonly #options: UpstreamOptions;
  readonly #proxies: ProxySettings;
  readonly #pools = new Map<string, Pool>();
  readonly #closed = new Stop();

  constructor(options: UpstreamOptions) {
    this.#options = { ...options, resolve: inOwnLine(options.resolve ?? askDns, this.#closed) };
    this.#proxies = parseProxySettings(options.env ?? {});
  }

  /** An effect is written to one connection at most. A read moves on if an old connection turns out dead. */
  async send(destination: Destination, sending: Sending, kind: "read" | "effect"): Promise<Answer> {
    if (destination.upgrade) {
      const line = new Http1Line(await this.#dial(destination, sending.signal), destination.origin);
      return line.send(sending, ignore);
    }
    const repeatable = kind === "read" && (sending.body === undefined || Buffer.isBuffer(sending.body));
    for (let tries = 1; ; tries += 1) {
      const { line, reused, vacate } = await this.#checkout(destination, sending.signal, repeatable);
      let stage = "unsent" as "unsent" | "stopped" | "written";
      const leaving = (): void => {
        const first = stage === "unsent";
        stage = "stopped";
        if (!first) throw new Error("the request was about to be written twice");
        sending.leaving();
        stage = "written";
      };
      try {
        return await line.send({ ...sending, leaving, repeatable: repeatable && reused }, vacate);
      } catch (error) {
        const mayRetry =
          stage === "unsent" ? line.capacity === 0 : stage === "written" && repeatable && reused;
        if (!mayRetry || sending.signal.aborted || tries === MAX_TRIES) throw error;
      }
    }
  }

  close(): void {
    this.#closed.abort(new Error("the lane's door closed"));
    for (const pool of this.#pools.values()) pool.close();
  }

  /** What cannot be repeated gets only a line whose server is known to be there. */
  async #checkout(destination: Destination, signal: Signal, repeatable: boolean): Promise<Checkout> {
    for (;;) {
      const checkout = await this.#pool(destination).checkout(signal);
      if (repeatable || checkout.line.fresh || (await checkout.line.confirm())) return checkout;
      checkout.vacate();
      if (!checkout.reused) throw new Error("the server fell silent on a new connection");
    }
  }

  #pool(destination: Destination): Pool {
    const key = `${destination.origin.origin} ${destination.mayBePrivate}`;
    const pool: Pool =
      this.#pools.get(key) ??
      new Pool(
        destination.origin,
        () => this.#dial(destination, this.#closed),
        () => this.#pools.get(key) === pool && this.#pools.delete(key),
      );
    this.#pools.set(key, pool);
    return pool;
  }

  #dial(destination: Destination, signal: Signal): Promise<Connection> {
    return dial(destination, this.#options, this.#proxies, signal);
  }
}
