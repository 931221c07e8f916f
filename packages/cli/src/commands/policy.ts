import type { Command } from "commander";
import { defineFileCommands } from "../policy/file-commands.ts";
import { defineHostCommands } from "../policy/host-commands.ts";
import { defineScreen } from "../policy/screen.ts";

export function define(command: Command): void {
  defineFileCommands(command);
  defineScreen(command);
  defineHostCommands(command);
}
