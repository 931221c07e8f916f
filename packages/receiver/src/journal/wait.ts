import pTimeout from "p-timeout";
import type { WaitOptions } from "./entries.ts";

const DEFAULT_TIMEOUT_MS = 30_000;

/** Waits for `promise`. Past the deadline, or once `closed` aborts, fails with an error that names `what`. */
export function waitWhileOpen<T>(
  promise: Promise<T>,
  what: string,
  closed: AbortSignal,
  { timeoutMs = DEFAULT_TIMEOUT_MS }: WaitOptions = {},
): Promise<T> {
  const message = `The receiver waited ${timeoutMs} ms in vain for ${what}.`;
  return pTimeout(promise, { milliseconds: Math.max(timeoutMs, 1), message, signal: closed }).catch(
    (error: unknown) => {
      throw error === closed.reason
        ? new Error(`The receiver was closed while it waited for ${what}.`)
        : error;
    },
  );
}
