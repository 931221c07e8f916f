import { resolve } from "node:path";
import { defaultStateDir, linkStateFolder } from "@laneproof/host";
import { type Command, Option } from "commander";
import { path } from "./flags.ts";

export function stateOption(): Option {
  return new Option(
    "--state <dir>",
    "the state folder (default: $LANEPROOF_STATE or ~/.laneproof)",
  ).argParser(path);
}

export interface StateFlags {
  readonly state?: string;
  readonly json?: boolean;
}

export function addStateFlags(command: Command): Command {
  return command.addOption(stateOption()).option("--json", "print the result as JSON");
}

export function stateDirOf({ state }: StateFlags): string {
  const stateDir = resolve(state ?? defaultStateDir());
  linkStateFolder(stateDir);
  return stateDir;
}
