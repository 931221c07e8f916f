// After a stall of the machine or the process, timers fire before any I/O is read, so a short deadline would blame
// the browser or a server for time in which neither could answer. Leases, approvals and limits keep the real clocks.

const TICK_MS = 200;
/** A longer gap between two readings of the clock is a stall, apart from the time that the process computed in it. */
const STALL_MS = 500;
/** The least that a stall counts, so that a deadline also passes in a process that stalls all the time. */
const STALL_COUNTS_MS = 50;
/** Node may fire a timer this much early. */
const EARLY_MS = 2;

let ticking: NodeJS.Timeout | undefined;
let readAt = 0;
let awakeMs = 0;
let cpu = process.cpuUsage();

/** A monotonic clock in milliseconds, which stands still while this process does not run. */
export function awakeNow(): number {
  ticking ??= setInterval(tick, TICK_MS).unref();
  const now = performance.now();
  const gap = Math.max(now - readAt, 0);
  readAt = now;
  return (awakeMs += gap > STALL_MS ? Math.min(gap, Math.max(takeCpuMs(), STALL_COUNTS_MS)) : gap);
}

function tick(): void {
  awakeNow();
  takeCpuMs();
}

/** Processor time since the last call. */
function takeCpuMs(): number {
  const before = cpu;
  cpu = process.cpuUsage();
  return (cpu.user + cpu.system - before.user - before.system) / 1000;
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
