/** A request that stays open, so that the host notices when this process dies. */
export class KeepAlive {
  readonly #call: (signal: AbortSignal) => Promise<void>;
  #open: AbortController | undefined;

  constructor(call: (signal: AbortSignal) => Promise<void>) {
    this.#call = call;
  }

  /** Makes the call, unless it is open. */
  ensure(): void {
    if (this.#open) return;
    this.#open = new AbortController();
    void this.#call(this.#open.signal).then(() => (this.#open = undefined));
  }

  close(): void {
    this.#open?.abort();
  }
}
