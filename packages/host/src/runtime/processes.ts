import { type ChildProcess, spawnSync } from "node:child_process";
import { win32 } from "node:path";

/** Kills a detached child and all that it started: helpers that outlive a crashed browser would write to its profile. */
export function killGroup(child: ChildProcess): void {
  try {
    if (process.platform === "win32" || child.pid === undefined) killTree(child);
    else process.kill(-child.pid, "SIGKILL");
  } catch {
    // The group is already empty.
  }
}

/** How a signal that this process got, or wants to send, reaches a child that shares its terminal. */
export function wayToSignal(
  signal: NodeJS.Signals,
  platform: NodeJS.Platform,
  hasTerminal: boolean,
): "already-sent" | "send" | "kill-tree" {
  // A terminal sends these to the child too, and many programs take a second one as "quit without cleaning up".
  const typed = ["SIGINT", "SIGQUIT", "SIGBREAK"].includes(signal);
  // Windows has no signals to send. Node throws for SIGHUP, and otherwise ends one process, which for a .cmd is only the shell.
  if (platform === "win32") return typed ? "already-sent" : "kill-tree";
  return typed && hasTerminal ? "already-sent" : "send";
}

export function signalChild(child: ChildProcess, signal: NodeJS.Signals, hasTerminal = false): void {
  const way = wayToSignal(signal, process.platform, hasTerminal);
  if (way === "send") child.kill(signal);
  if (way === "kill-tree") killTree(child);
}

/** For Windows. The id of a child that has exited may be another process's by now. */
function killTree(child: ChildProcess): void {
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  const taskkill = win32.join(process.env.SYSTEMROOT ?? "C:\\Windows", "System32", "taskkill.exe");
  spawnSync(taskkill, ["/pid", String(child.pid), "/T", "/F"], { stdio: "ignore", windowsHide: true });
  child.kill("SIGKILL");
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}
