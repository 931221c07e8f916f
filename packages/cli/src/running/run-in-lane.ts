import { basename } from "node:path";
import { messageOf } from "@laneproof/core";
import { within } from "@laneproof/host";
import type { LaneFlags } from "../managed-lane/lane-flags.ts";
import { readLaneFlags } from "../managed-lane/lane-request.ts";
import { ManagedLane, wasCutShort } from "../managed-lane/managed-lane.ts";
import { printNotice, printOutcome, warnIfUnused } from "../managed-lane/notices.ts";
import { EXIT } from "../terminal/exit-code.ts";
import { warn } from "../terminal/print.ts";
import { codeOf, type Ending } from "./child.ts";
import type { CommandLine } from "./known-clients.ts";
import { runCommand } from "./run-command.ts";
import type { EarlyServer } from "./server-process.ts";

const GIVE_UP_MS = 5000;

/** Opens a lane, runs the command in it, and releases it. `server` is the command, if it has been started already. */
export async function runInLane(
  command: CommandLine,
  flags: LaneFlags,
  signalled: Promise<NodeJS.Signals>,
  server: EarlyServer | undefined,
): Promise<void> {
  const name =
    basename(command.program)
      .replaceAll(/\p{Cc}/gu, " ")
      .trim()
      .slice(0, 200) || "run";
  const request = await readLaneFlags(flags, name);
  const opening = ManagedLane.open(request, printNotice);
  const lane = await Promise.race([opening, signalled]);
  if (typeof lane === "string") {
    await server?.stop();
    return giveUp(opening, lane);
  }
  server?.leadTo(lane.cdpUrl);

  const { code, reason } = await runCommand(command, lane, request, signalled, server).catch(failed);
  const outcome = await lane.end(reason);
  warnIfUnused(outcome);
  printOutcome(lane, outcome, request.declaration);
  process.exitCode = wasCutShort(outcome) ? EXIT.runFailed : code;
}

/** For a signal that comes before the command has started. The host cancels a lane whose opener has left. */
async function giveUp(opening: Promise<ManagedLane>, signal: NodeJS.Signals): Promise<never> {
  await within(
    GIVE_UP_MS,
    opening.then((lane) => lane.end("cancelled")),
  ).catch(() => undefined);
  process.exit(codeOf(signal));
}

function failed(error: unknown): Ending {
  warn(`The command could not be started (${messageOf(error)}).`);
  return { code: EXIT.runFailed, reason: "failed" };
}
