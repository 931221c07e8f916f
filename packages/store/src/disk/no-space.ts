import { setTimeout as pause } from "node:timers/promises";

const AGAIN_MS = 50;
const MOST_TRIES = 40;

/** Whether a write failed, or was caused by one that failed, because a disk or a quota is full. */
export function isNoSpace(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const { code } = error as NodeJS.ErrnoException;
  return code === "ENOSPC" || code === "EDQUOT" || code === "SQLITE_FULL" || isNoSpace(error.cause);
}

/**
 * Repeats a write that found no room, for a moment. The browser can fill a small disk with a download faster than the
 * host can cancel it, and that must fail no other lane. On a disk that stays full, only the first write waits.
 */
export class NoSpaceRetry {
  #staysFull = false;

  async write<Result>(work: () => Promise<Result>): Promise<Result> {
    for (let tries = 1; ; tries++) {
      try {
        const result = await work();
        this.#staysFull = false;
        return result;
      } catch (error) {
        if (!isNoSpace(error)) throw error;
        this.#staysFull ||= tries >= MOST_TRIES;
        if (this.#staysFull) throw error;
      }
      await pause(AGAIN_MS);
    }
  }
}
