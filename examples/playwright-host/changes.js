/** @import { BrowserContext, Request } from "playwright-core" */
/** @import { AllowListProxy } from "./proxy.js" */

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
   * @param {AllowListProxy} proxy The context's.
   */
  watch(context, proxy) {
    context.on("request", (request) => {
      if (!isChange(request)) return;
      this.#unknown.add(request);
      this.#outcomes.set(request, this.#settle(request, proxy));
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
   * @param {AllowListProxy} proxy
   * @returns {Promise<Outcome>}
   */
  async #settle(request, proxy) {
    const status = (await request.response().catch(() => null))?.status();
    // A server can break the connection, or answer 5xx, after it has made the change.
    if (status === undefined && proxy.reached(new URL(request.url()).origin)) return "unknown";
    if (status !== undefined && status >= 500) return "unknown";
    this.#unknown.delete(request);
    return status !== undefined && status < 400 ? "saved" : "failed";
  }
}
