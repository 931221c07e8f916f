import { join } from "node:path";
import type { Progress } from "@laneproof/fixtures";
import type { SigningKey } from "@laneproof/reports";
import { type Plan, type Shard, shownVerdict } from "@laneproof/verify";
import { say, warn } from "../terminal/print.ts";
import type { RunResult } from "./results.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** The flags of `prove` that say how to run, whatever is proved. */
export interface RunFlags {
  readonly out?: string;
  readonly key?: string;
  readonly repeat: number;
  readonly jobs?: number;
  readonly seed: number;
  readonly shard?: Shard;
  readonly headed?: boolean;
  readonly json?: boolean;
}

export interface RunSettings extends Omit<RunFlags, "key"> {
  readonly out: string;
  readonly key: SigningKey;
  readonly signal: AbortSignal;
  readonly target?: string;
  readonly driver?: string;
}

export function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  for (const signal of STOP_SIGNALS) process.on(signal, () => stopping.abort());
  stopping.signal.addEventListener("abort", () => warn("Stopping, and closing the browsers."));
  return stopping.signal;
}

export async function runPlan(plan: Plan, settings: RunSettings): Promise<RunResult> {
  const { out, key, repeat, jobs, seed, shard, headed = false, signal, json, driver } = settings;
  const { DRIVER_PREFIX, prove } = await import("@laneproof/fixtures");
  const result = await prove({
    plan,
    out,
    key,
    repeat,
    jobs,
    seed,
    shard,
    headed,
    target: driver === undefined ? settings.target : DRIVER_PREFIX + driver,
    signal,
    onProgress: json ? () => undefined : liveLines(repeat),
    onInstall: (packages) => warn(`Installing ${packages.join(", ")}.`),
  });
  for (const name of result.foreign) {
    warn(
      `${join(out, name)} is not from this run. It was left alone, but verify refuses the folder until you move it.`,
    );
  }
  return { ...result, suite: plan.suite };
}

/** A terminal shows the running scenarios on a last line, below the verdicts. A log gets only the verdicts. */
function liveLines(repeat: number): (progress: Progress) => void {
  const running = new Map<string, { readonly began: number; readonly label: string }>();
  const { stdout } = process;
  return (progress) => {
    if (stdout.isTTY) stdout.write("\r\u001b[K");
    const id = progress.kind === "judged" ? progress.proof.id : progress.id;
    const began = running.get(id)?.began ?? performance.now();
    if (progress.kind === "judged") {
      running.delete(id);
      say(
        `${shownVerdict(progress.proof).padEnd(7)} ${id} (${((performance.now() - began) / 1000).toFixed(1)} s)`,
      );
    } else running.set(id, { began, label: repeat > 1 ? `${id} ${progress.attempt}/${repeat}` : id });
    const line = `running ${[...running.values()].map(({ label }) => label).join(", ")} `;
    // A line that wraps could not be taken back.
    if (stdout.isTTY && running.size > 0) stdout.write(line.slice(0, stdout.columns - 1));
  };
}
