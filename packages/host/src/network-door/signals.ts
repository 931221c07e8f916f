/** Runs `action` when `signal` aborts, or now if it has. Returns the way to stop listening. */
export function onAbort(signal: AbortSignal, action: () => void): () => void {
  if (signal.aborted) action();
  else signal.addEventListener("abort", action, { once: true });
  return () => signal.removeEventListener("abort", action);
}

/** Stops waiting for `work` when `signal` aborts. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const forget = onAbort(signal, () => reject(signal.reason));
    void work.then(resolve, reject).finally(forget);
  });
}

/** For the `error` event of a stream whose failure is noticed elsewhere. Unheard, it would end the process. */
export function ignore(): void {}
