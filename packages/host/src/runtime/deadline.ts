import pTimeout from "p-timeout";
import { setAwakeTimeout } from "./awake-clock.ts";

const customTimers = { setTimeout: setAwakeTimeout as typeof setTimeout, clearTimeout };

/** Gives what `work` gives, or `"late"` once `ms` have passed, not counting a stall. The work itself is not cancelled. */
export function within<Result>(ms: number, work: Promise<Result>): Promise<Result | "late"> {
  return pTimeout(work, { milliseconds: Math.max(ms, 1), fallback: () => "late" as const, customTimers });
}

/** For `.catch`, where a failure only means that the page, session or browser has already gone. */
export function alreadyGone(): undefined {
  return undefined;
}
