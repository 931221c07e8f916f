/** Gives what `work` gives, or `"late"` once `ms` have passed. The work itself is not cancelled. */
export async function within<Result>(ms: number, work: Promise<Result>): Promise<Result | "late"> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<"late">((resolve) => (timer = setTimeout(resolve, ms, "late")));
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}

/** For `.catch`, where a failure only means that the page, session or browser has already gone. */
export function alreadyGone(): undefined {
  return undefined;
}

/** Gives what `work` gives, or rejects with the signal's reason once it aborts. The work itself is not cancelled. */
export function unlessAborted<Result>(signal: AbortSignal, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
