/** Chromium, too, doubts a connection after this long. A router on the way may forget one and tell nobody. */
const MAX_TRUSTED_MS = 10_000;

/** What one lane has seen of how long one server leaves an idle connection open. */
export class IdleLimit {
  #longestOpenMs = 0;
  #shortestEndedMs = Infinity;

  /** The silence after which an effect may still use a connection. Half leaves room for the way there and for coarse timers. */
  get trustedMs(): number {
    return Math.min(this.#longestOpenMs / 2, this.#shortestEndedMs / 2, MAX_TRUSTED_MS);
  }

  stillOpen(idleMs: number): void {
    this.#longestOpenMs = Math.max(this.#longestOpenMs, idleMs);
  }

  ended(idleMs: number): void {
    this.stillOpen(idleMs);
    this.#shortestEndedMs = Math.min(this.#shortestEndedMs, idleMs);
  }
}
