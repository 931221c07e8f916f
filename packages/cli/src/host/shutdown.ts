import type { Host } from "@laneproof/host";
import { EXIT } from "../terminal/exit-code.ts";
import { warn } from "../terminal/print.ts";

/** Longer than a lane's clean-up and the browser's stop together. */
const STOP_MS = 60_000;

/**
 * For a process that is there to run a host. Call it before the host starts, so that an early Ctrl-C also leaves
 * nothing behind. The function that it gives resolves when the host has stopped.
 */
export function watchProcess(): (host: Host) => Promise<void> {
  const ending = new Promise<"cancelled" | "crashed">((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"])
      process.on(signal, () => resolve("cancelled"));
    let failed = false;
    // Nobody knows what such an error left half done, so the host must not go on judging requests.
    const fail = (error: unknown): void => {
      if (failed) return;
      failed = true;
      process.exitCode = EXIT.fails;
      // If the fault also stalls the stop, the next host writes the records.
      setTimeout(() => process.exit(), STOP_MS).unref();
      resolve("crashed");
      warn(
        `The host has failed, and is ending its lanes with records. Start it again, and report this: ${placeOf(error)}`,
      );
    };
    process.on("uncaughtException", fail).on("unhandledRejection", fail);
  });
  // A log that can no longer be written is no reason to end anybody's lane.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  return async (host) => host.close((await Promise.race([ending, host.closed])) ?? "cancelled");
}

/** Without the error's message, which may quote a page or a token. */
function placeOf(error: unknown): string {
  if (!(error instanceof Error)) return `a thrown ${typeof error}`;
  const { stack = "", message, name } = error;
  if (process.env.LANEPROOF_DEBUG) return stack;
  const frames = stack
    .replace(message, "")
    .split("\n")
    .filter((line) => /^ +at /.test(line));
  return [name, ...frames].join("\n");
}
