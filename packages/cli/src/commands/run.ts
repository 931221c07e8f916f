import { basename } from "node:path";
import { LaneproofError, messageOf } from "@laneproof/core";
import { within } from "@laneproof/host";
import type { Command } from "commander";
import { addLaneFlags, type LaneFlags, readLaneFlags } from "../managed-lane/lane-flags.ts";
import { hostOrBrowserDied, ManagedLane } from "../managed-lane/managed-lane.ts";
import { warnIfUnused, printNotice, printOutcome } from "../managed-lane/notices.ts";
import { codeOf, type Ending, SIGNALS } from "../running/child.ts";
import { refuseMcpOverHttp } from "../running/known-clients.ts";
import { runCommand } from "../running/run-command.ts";
import { startKnownServer } from "../running/server-process.ts";
import { EXIT } from "../terminal/exit-code.ts";
import { warn } from "../terminal/print.ts";

const GIVE_UP_MS = 5000;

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
  await refuseMcpOverHttp({ program, args });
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
  const opening = ManagedLane.open(request, printNotice);
  const server = startKnownServer({ program, args }, opening, request.host.stateDir).catch(() => undefined);
  const lane = await Promise.race([opening, signalled]).catch(async (error: unknown) => {
    await (await server)?.stop();
    throw error;
  });
  if (typeof lane === "string") {
    await (await server)?.stop();
    return giveUp(opening, lane);
  }

  const { code, reason } = await runCommand({ program, args }, lane, request, signalled, await server).catch(
    failed,
  );
  const outcome = await lane.end(reason);
  warnIfUnused(outcome);
  printOutcome(lane, outcome, request.declaration);
  process.exitCode = hostOrBrowserDied(outcome) ? EXIT.runFailed : code;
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
