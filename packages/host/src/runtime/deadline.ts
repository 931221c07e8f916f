import pTimeout from "p-timeout";
import { setAwakeTimeout } from "./awake-clock.ts";

/**
 * Gives what `work` gives, or `"late"` once `ms` have passed. The work itself is not cancelled.
 * A stall of the process counts only on the `real` clock, which is for times that a caller was promised.
 */
export function within<Result>(
  ms: number,
  work: Promise<Result>,
  clock: "awake" | "real" = "awake",
): Promise<Result | "late"> {
  const customTimers = {
    setTimeout: clock === "real" ? setTimeout : (setAwakeTimeout as typeof setTimeout),
    clearTimeout,
  };
  return pTimeout(work, { milliseconds: Math.max(ms, 1), fallback: () => "late" as const, customTimers });
}

/** For `.catch`, where a failure only means that the page, session or browser has already gone. */
export function alreadyGone(): undefined {
  return undefined;
}
