import { resolve } from "node:path";
import { LaneproofError } from "@laneproof/core";
import { defaultStateDir, HostClient, readHostAddress } from "@laneproof/host";
import type { Command } from "commander";
import { path } from "../flags.ts";
import { say, sayJson, warn } from "../terminal.ts";

export function define(command: Command): void {
  command
    .option("--state <dir>", "the state folder (default: $LANEPROOF_STATE or ~/.laneproof)", path)
    .option("--json", "print one JSON document")
    .action(printLink);
}

async function printLink({ state, json }: { state?: string; json?: boolean }): Promise<void> {
  const stateDir = resolve(state ?? defaultStateDir());
  const address = await readHostAddress(stateDir);
  if (address === undefined) {
    throw new LaneproofError(
      "UNAVAILABLE",
      `No host is running in ${stateDir}. Start one with "laneproof serve", or give its --state.`,
    );
  }
  const link = await new HostClient(address).consoleLink();
  if (json) return sayJson(link);
  warn("Open this link in your browser. It signs you in once, within 5 minutes.");
  say(link.url);
}
