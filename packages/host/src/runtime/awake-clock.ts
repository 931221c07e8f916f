// After a stall of the machine or the process, timers fire before any I/O is read, so a short deadline would blame
// the browser or a server for time in which neither could answer. Leases, approvals and limits keep the real clocks.

const TICK_MS = 200;
/** A longer gap between two readings of the clock is a stall, and counts as `STALL_COUNTS_MS`. */
const STALL_MS = 500;
/** Not zero, so that a deadline also passes in a process that is always this busy. */
const STALL_COUNTS_MS = 50;
/** Node may fire a timer this much early. */
const EARLY_MS = 2;

let ticking: NodeJS.Timeout | undefined;
let readAt = 0;
let awakeMs = 0;

/** A monotonic clock in milliseconds, which stands still while this process does not run. */
export function awakeNow(): number {
  ticking ??= setInterval(awakeNow, TICK_MS).unref();
  const now = performance.now();
  const gap = Math.max(now - readAt, 0);
  readAt = now;
  return (awakeMs += gap > STALL_MS ? STALL_COUNTS_MS : gap);
}

/** Like `setTimeout`, on the clock of `awakeNow`. `clearTimeout` cancels it. */
export function setAwakeTimeout(fire: () => void, ms = 0): NodeJS.Timeout {
  const due = awakeNow() + ms - EARLY_MS;
  const check = (): void => {
    if (awakeNow() < due) return;
    clearInterval(timer);
    fire();
  };
  const timer = setInterval(check, Math.ceil(ms / Math.max(Math.ceil(ms / TICK_MS), 1)));
  return timer;
}
