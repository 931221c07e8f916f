/** @import { BrowserContext, Request } from "playwright-core" */

/** @typedef {"saved" | "failed" | "unknown"} Outcome */

/** @param {Request} request */
export function isChange(request) {
  return !["GET", "HEAD", "OPTIONS"].includes(request.method());
}

/** The requests of one session that may change something on a server, and what came of each. */
export class Changes {
  /** @type {WeakMap<Request, Promise<Outcome>>} */
  #outcomes = new WeakMap();
  /** @type {Set<Request>} */
  #unknown = new Set();

  /**
   * @param {BrowserContext} context
   * @param {(origin: string) => boolean} reached Whether the context ever got a connection to an origin.
   */
  watch(context, reached) {
    context.on("request", (request) => {
      if (!isChange(request)) return;
      this.#unknown.add(request);
      this.#outcomes.set(request, this.#settle(request, reached));
    });
  }

  /** @param {Request} request */
  async outcomeOf(request) {
    return (await this.#outcomes.get(request)) ?? "unknown";
  }

  /** The changes that have left, and may or may not have been made. */
  unknown() {
    return [...this.#unknown];
  }

  /**
   * @param {Request} request
   * @param {(origin: string) => boolean} reached
   * @returns {Promise<Outcome>}
   */
  async #settle(request, reached) {
    const status = (await request.response().catch(() => null))?.status();
    // A server can break the connection, or answer 5xx, after it has made the change.
    if (status === undefined ? reached(new URL(request.url()).origin) : status >= 500) return "unknown";
    this.#unknown.delete(request);
    return status !== undefined && status < 400 ? "saved" : "failed";
  }
}
