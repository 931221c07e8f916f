import { dirname, resolve } from "node:path";
import { type Declaration, DeclarationSchema, parseDeclaration } from "@laneproof/core";
import type { LaneLaunch } from "@laneproof/fixtures";
import { refuse } from "@laneproof/verify";
import { Command } from "commander";
import { Type } from "typebox";
import { readJsonFile } from "../input/files.ts";
import { presetFile } from "../input/preset-files.ts";
import { addLaneFlags, type LaneFlags } from "../managed-lane/lane-flags.ts";
import { readConfig, readLaneFlags } from "../managed-lane/lane-request.ts";
import { type CommandLine, flagsOf, spelling } from "./command-line.ts";

/** A request that is held for less could expire before a slow machine has approved it. */
const LEAST_APPROVAL_MS = 30_000;
const PresetsSchema = Type.Object({ presets: DeclarationSchema.properties.presets });

export interface LaneCommand {
  readonly declaration: Declaration;
  readonly launch: LaneLaunch;
  /** The command after `run`'s flags. */
  readonly wrapped: readonly string[];
  readonly files: readonly string[];
  /** The flags that are taken out. */
  readonly removed: readonly string[];
}

/** Reads the arguments of `laneproof mcp` or `laneproof run` as that command would in the folder `cwd`. */
export async function readLaneCommand({ start, args }: CommandLine, cwd: string): Promise<LaneCommand> {
  const [name = "", ...words] = args;
  if (name !== "mcp" && name !== "run")
    refuse('laneproof serves MCP only as "laneproof mcp" or "laneproof run".');
  const command = addLaneFlags(new Command(name)).exitOverride().helpOption(false);
  command.configureOutput({ writeErr: () => undefined });
  if (name === "run") command.argument("[command...]").passThroughOptions();
  const flags = command.parse(words, { from: "user" }).opts<LaneFlags>();
  if (flags.url !== undefined || command.getOptionValueSource("credential") === "cli") refuseActor();
  if (name === "run" && command.args.length === 0)
    refuse('"laneproof run" has no command. Give the server after "--".');

  const config = flags.config === undefined ? undefined : resolve(cwd, flags.config);
  const { declaration } = await readLaneFlags({ ...flags, config, credential: undefined }, name, cwd);
  const impatient = parseDeclaration(declaration).approvalMs < LEAST_APPROVAL_MS;
  // The run's host has none of the user's secrets, and no case signs in.
  if (config !== undefined && (await readConfig(config)).secrets?.length)
    refuse(
      'Its declaration has "secrets", which a proof cannot use. Give them as --secret NAME, which is left out of the run.',
    );
  const replaced = ["secret", "state", "evidence", "headed", ...(impatient ? ["approvalms"] : [])];
  const written = flagsOf(words.slice(0, words.length - command.args.length)).filter(
    (one) => one.name !== "",
  );
  return {
    declaration,
    launch: {
      start: [...start, name],
      flags: written.filter((one) => !replaced.includes(one.name)).flatMap((one) => one.words),
      approvalMs: impatient ? LEAST_APPROVAL_MS : undefined,
      seed: declaration.seed && {
        slot: declaration.seed.slot,
        origins: [...(declaration.allow ?? []), ...(declaration.resources ?? [])],
        account: declaration.account,
      },
    },
    wrapped: command.args,
    files: [...(await filesOf(config)), ...(flags.preset ?? []).flatMap((one) => presetFile(one, cwd) ?? [])],
    removed: written.filter((one) => replaced.includes(one.name)).map(spelling),
  };
}

export function refuseActor(): never {
  return refuse(
    "It acts as a paired actor of a real host, whose lanes cannot be led to the receiver. Prove that host's policy with --policy, and the lane's limits with --config.",
  );
}

async function filesOf(config: string | undefined): Promise<string[]> {
  if (config === undefined) return [];
  const { presets = [] } = await readJsonFile(PresetsSchema, config, `--config ${config}`);
  return [
    config,
    ...presets.flatMap((one) => (typeof one === "string" && presetFile(one, dirname(config))) || []),
  ];
}
