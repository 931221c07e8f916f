import type { WaitOptions } from "./entries.ts";

const DEFAULT_TIMEOUT_MS = 30_000;

/** Waits for `promise`. Past the deadline, or once `closed` aborts, fails with an error that names `what`. */
export async function within<T>(
  promise: Promise<T>,
  what: string,
  closed: AbortSignal,
  { timeoutMs = DEFAULT_TIMEOUT_MS }: WaitOptions = {},
): Promise<T> {
  let fail: (error: Error) => void;
  const failure = new Promise<never>((_, reject) => (fail = reject));
  const timer = setTimeout(
    () => fail(new Error(`The receiver waited ${timeoutMs} ms in vain for ${what}.`)),
    timeoutMs,
  );
  const onClose = (): void => fail(new Error(`The receiver was closed while it waited for ${what}.`));
  if (closed.aborted) onClose();
  closed.addEventListener("abort", onClose);
  try {
    return await Promise.race([promise, failure]);
  } finally {
    clearTimeout(timer);
    closed.removeEventListener("abort", onClose);
  }
}
