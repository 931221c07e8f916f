/** The part of `AbortSignal` that the network door needs. */
export interface Signal {
  readonly aborted: boolean;
  readonly reason: unknown;
  throwIfAborted(): void;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

/** A signal and its controller in one. Each request has three, and Node 20's AbortController took a tenth of the door's time. */
export class LightAbortController implements Signal {
  aborted = false;
  reason: unknown;
  readonly #listeners = new Set<() => void>();

  /** Only the first call counts. */
  abort(reason: unknown): void {
    if (this.aborted) return;
    this.aborted = true;
    this.reason = reason;
    for (const listener of this.#listeners) listener();
    this.#listeners.clear();
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }

  addEventListener(_type: "abort", listener: () => void): void {
    if (!this.aborted) this.#listeners.add(listener);
  }

  removeEventListener(_type: "abort", listener: () => void): void {
    this.#listeners.delete(listener);
  }
}

/** Runs `action` when `signal` aborts, or now if it has. Returns the way to stop listening. */
export function onAbort(signal: Signal, action: () => void): () => void {
  if (signal.aborted) action();
  else signal.addEventListener("abort", action);
  return () => signal.removeEventListener("abort", action);
}

/** Stops waiting for `work` when `signal` aborts. */
export function unlessAborted<T>(work: Promise<T>, signal: Signal): Promise<T> {
  return new Promise((resolve, reject) => {
    const forget = onAbort(signal, () => reject(signal.reason));
    void work.then(resolve, reject).finally(forget);
  });
}

/** For the `error` event of a stream whose failure is noticed elsewhere. With no listener, it would end the process. */
export function ignore(): void {}
