import { resolve } from "node:path";
import { defaultStateDir } from "@laneproof/host";
import { Option } from "commander";
import { path } from "./flags.ts";

export function stateOption(): Option {
  return new Option(
    "--state <dir>",
    "the state folder (default: $LANEPROOF_STATE or ~/.laneproof)",
  ).argParser(path);
}

export function stateDirOf({ state }: { readonly state?: string | undefined }): string {
  return resolve(state ?? defaultStateDir());
}
