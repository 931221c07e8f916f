import type { ChildProcess } from "node:child_process";
import { constants } from "node:os";
import { basename } from "node:path";
import { isatty } from "node:tty";
import { LaneproofError, type ReleaseReason } from "@laneproof/core";
import { agentEnvironment, within } from "@laneproof/host";
import type { Command } from "commander";
import spawn from "cross-spawn";
import { EXIT } from "../exit-code.ts";
import { broke, KeptLane } from "../keeping/kept-lane.ts";
import { addLaneFlags, type LaneFlags, readLaneFlags } from "../keeping/lane-flags.ts";
import { tellNews, tellOutcome } from "../keeping/narration.ts";
import { warn } from "../terminal.ts";

const SIGNALS: readonly NodeJS.Signals[] =
  process.platform === "win32"
    ? ["SIGINT", "SIGBREAK", "SIGHUP"]
    : ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR2"];
/** A terminal sends these to the command too, and many programs take a second one as "quit without cleaning up". */
const KEYBOARD_SIGNALS: readonly NodeJS.Signals[] = ["SIGINT", "SIGQUIT", "SIGBREAK"];
const GIVE_UP_MS = 5000;

interface Ending {
  readonly code: number;
  readonly reason: ReleaseReason;
}

export function define(command: Command): void {
  addLaneFlags(command)
    .usage("--allow <origin...> [options] -- <command...>")
    .argument(
      "[command...]",
      "{cdp} in its arguments becomes the lane's CDP URL, which is also in LANEPROOF_CDP_URL",
    )
    .passThroughOptions()
    .action(run);
}

async function run([program, ...args]: string[], flags: LaneFlags): Promise<void> {
  if (program === undefined || program.trim() === "") {
    throw new LaneproofError(
      "INVALID",
      'Give the command after "--", as in: laneproof run --allow shop.example -- node agent.js {cdp}',
    );
  }
  const request = await readLaneFlags(
    flags,
    basename(program)
      .replaceAll(/\p{Cc}/gu, " ")
      .trim()
      .slice(0, 200) || "run",
  );
  const signalled = new Promise<NodeJS.Signals>((resolve) =>
    SIGNALS.forEach((signal) => process.on(signal, resolve)),
  );
  const opening = KeptLane.open(request, tellNews);
  const lane = await Promise.race([opening, signalled]);
  if (typeof lane === "string") return giveUp(opening, lane);

  const { code, reason } = await runCommand(program, args, lane.cdpUrl, request.host.stateDir);
  const outcome = await lane.end(reason);
  tellOutcome(lane, outcome, request.declaration);
  process.exitCode = broke(outcome) ? EXIT.runFailed : code;
}

/** For a signal that comes before the command has started. The host cancels a lane whose opener has left. */
async function giveUp(opening: Promise<KeptLane>, signal: NodeJS.Signals): Promise<never> {
  await within(
    GIVE_UP_MS,
    opening.then((lane) => lane.end("cancelled")),
  ).catch(() => undefined);
  process.exit(codeOf(signal));
}

async function runCommand(
  program: string,
  args: readonly string[],
  cdpUrl: string,
  stateDir: string,
): Promise<Ending> {
  try {
    const filled = args.map((arg) => arg.replaceAll("{cdp}", cdpUrl));
    const env = { ...agentEnvironment(process.env, stateDir), LANEPROOF_CDP_URL: cdpUrl };
    return await ending(spawn(program, filled, { stdio: "inherit", env }));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const fix =
      code === "ENOENT"
        ? "Check its name and PATH, and give each argument separately."
        : "Check that it is a program which you may run.";
    warn(`${JSON.stringify(program)} could not be started (${code}). ${fix}`);
    return { code: EXIT.runFailed, reason: "failed" };
  }
}

function ending(child: ChildProcess): Promise<Ending> {
  let cancelled = false;
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      cancelled ||= signal !== "SIGUSR2";
      if (!(isatty(0) && KEYBOARD_SIGNALS.includes(signal))) child.kill(signal);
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

function codeOf(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}
