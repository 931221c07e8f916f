export interface Rate {
  readonly perSecond: number;
  /** How many may come at once after a rest. */
  readonly burst: number;
}

const FEWEST_KEYS_TO_TIDY = 1024;

/**
 * A token bucket for each key. What is refused takes no token, so a caller that slows down is served again.
 * `now` is in milliseconds, on a clock that never goes back.
 */
export class RateLimit {
  readonly #rate: Rate;
  readonly #buckets = new Map<string, { tokens: number; at: number }>();
  #tidyAt = FEWEST_KEYS_TO_TIDY;

  constructor(rate: Rate) {
    this.#rate = rate;
  }

  /** How many keys are remembered. */
  get size(): number {
    return this.#buckets.size;
  }

  admits(key: string, now: number): boolean {
    const tokens = this.#tokens(key, now);
    if (tokens < 1) return false;
    this.#buckets.set(key, { tokens: tokens - 1, at: now });
    if (this.#buckets.size >= this.#tidyAt) this.#tidy(now);
    return true;
  }

  #tokens(key: string, now: number): number {
    const { perSecond, burst } = this.#rate;
    const bucket = this.#buckets.get(key);
    return bucket ? Math.min(burst, bucket.tokens + ((now - bucket.at) * perSecond) / 1000) : burst;
  }

  /** A bucket that is full again is the same as none. */
  #tidy(now: number): void {
    for (const key of this.#buckets.keys())
      if (this.#tokens(key, now) === this.#rate.burst) this.#buckets.delete(key);
    this.#tidyAt = Math.max(FEWEST_KEYS_TO_TIDY, 2 * this.#buckets.size);
  }
}
