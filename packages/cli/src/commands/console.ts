import { HostClient } from "@laneproof/host";
import type { Command } from "commander";
import { type AccessFlags, addAccessFlags, addressOf } from "../input/credential.ts";
import { say, sayJson, warn } from "../terminal/print.ts";

export function define(command: Command): void {
  addAccessFlags(command).action(printLink);
}

async function printLink(flags: AccessFlags): Promise<void> {
  const link = await new HostClient(await addressOf(flags)).consoleLink();
  if (flags.json) return sayJson(link);
  warn("Open this link in your browser. It signs you in once, within 5 minutes.");
  say(link.url);
}
