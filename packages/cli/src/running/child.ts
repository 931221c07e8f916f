import type { ChildProcess, StdioOptions } from "node:child_process";
import { constants } from "node:os";
import { isatty } from "node:tty";
import type { ReleaseReason } from "@laneproof/core";
import { signalChild } from "@laneproof/host";
import spawn from "cross-spawn";
import { EXIT } from "../terminal/exit-code.ts";
import { warn } from "../terminal/print.ts";
import type { Launch } from "./known-clients.ts";

export const SIGNALS: readonly NodeJS.Signals[] =
  process.platform === "win32"
    ? ["SIGINT", "SIGBREAK", "SIGHUP"]
    : ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR2"];

export interface Ending {
  readonly code: number;
  readonly reason: ReleaseReason;
}

export interface Child {
  /** None if it could not be started. */
  readonly process: ChildProcess | undefined;
  readonly ended: Promise<Ending>;
}

/** Starts the command, and passes `run`'s signals on to it. */
export function startChild(launch: Launch, stdio: StdioOptions): Child {
  const { program, args, env } = launch;
  let child: ChildProcess | undefined;
  const run = async (): Promise<Ending> => {
    child = spawn(program, args, { stdio, env });
    // A command may stop reading whenever it likes.
    child.stdin?.on("error", () => undefined);
    return ending(child);
  };
  const ended = run()
    .catch((error: unknown) => notStarted(program, error))
    .finally(() => launch.tidy());
  return { process: child, ended };
}

function notStarted(program: string, error: unknown): Ending {
  const { code } = error as NodeJS.ErrnoException;
  const fix =
    code === "ENOENT"
      ? "Check its name and PATH, and give each argument separately."
      : "Check that it is a program which you may run.";
  warn(`${JSON.stringify(program)} could not be started (${code}). ${fix}`);
  return { code: EXIT.runFailed, reason: "failed" };
}

function ending(child: ChildProcess): Promise<Ending> {
  let cancelled = false;
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      cancelled ||= signal !== "SIGUSR2";
      signalChild(child, signal, isatty(0));
    });
  }
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.once("exit", (status, signal) => {
      const code = signal === null ? (status ?? EXIT.runFailed) : codeOf(signal);
      resolve({ code, reason: cancelled ? "cancelled" : code === 0 ? "completed" : "failed" });
    });
  });
}

export function codeOf(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}
