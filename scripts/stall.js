// Runs a command, and again and again freezes it and all its descendants for three seconds, as a busy machine may.
// No test may fail for that. POSIX only. GAP_MS is the longest time between two stalls.
// Usage: node scripts/stall.js npx vitest run FILTER
import { execFileSync, spawn } from "node:child_process";
import { setTimeout as pause } from "node:timers/promises";

const STALL_MS = 3000;
const GAP_MS = Number(process.env.GAP_MS ?? 4000);

/** @type {(root: number) => number[]} Leaves out a process that a test has stopped on purpose. */
function runningBelow(root) {
  const listing = execFileSync("ps", ["-A", "-o", "pid=,ppid=,state="], { encoding: "utf8" });
  const rows = [...listing.matchAll(/(\d+) +(\d+) +([^T\s])/g)].map((row) => [
    Number(row[1]),
    Number(row[2]),
  ]);
  /** @type {(parent: number) => number[]} */
  const below = (parent) => rows.flatMap(([pid, its]) => (its === parent ? [pid, ...below(pid)] : []));
  return below(root);
}

/** @type {(pids: number[], name: NodeJS.Signals) => void} */
function signal(pids, name) {
  for (const pid of pids) {
    try {
      process.kill(pid, name);
    } catch {
      // It has exited.
    }
  }
}

const [program, ...args] = process.argv.slice(2);
const command = spawn(program, args, { stdio: "inherit" });
command.once("exit", (code) => (process.exitCode = code ?? 1));
// This process must outlive the command, which might otherwise stay frozen.
process.on("SIGINT", () => undefined).on("SIGTERM", () => command.kill());

while (process.exitCode === undefined) {
  const pids = runningBelow(process.pid);
  signal(pids, "SIGSTOP");
  await pause(STALL_MS);
  signal(pids, "SIGCONT");
  await pause(GAP_MS * (0.25 + 0.75 * Math.random()));
}
