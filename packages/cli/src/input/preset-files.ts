import { existsSync } from "node:fs";
import { resolve } from "node:path";
import {
  BUILT_IN_PRESET_NAMES,
  builtInPreset,
  parsePreset,
  type PresetEntry,
  PresetSchema,
} from "@laneproof/core";
import { readJsonFile } from "./files.ts";

/**
 * Presets as the host takes them. `NAME` and `FILE` may each end in `@BASE`. A file, which is looked for from `folder`,
 * is given by its content, so that the host reads nobody's files and the lane's record has the rules that held.
 */
export function readPresets(entries: readonly PresetEntry[], folder: string): Promise<PresetEntry[]> {
  return Promise.all(
    entries.map(async (entry) => (typeof entry === "string" ? readPreset(entry.trim(), folder) : entry)),
  );
}

/** The file that an entry names, unless it is a built-in preset's name. */
export function presetFile(text: string, folder: string): string | undefined {
  return locate(text.trim(), folder)?.file;
}

function locate(text: string, folder: string): { file: string; base: string | undefined } | undefined {
  const whole = existsSync(resolve(folder, text));
  const [, named = text, base] = (whole ? undefined : /^(.+?)@((?:https?:)?\/.*)$/is.exec(text)) ?? [];
  const file = resolve(folder, named);
  const isName =
    BUILT_IN_PRESET_NAMES.includes(named.split("@")[0] ?? "") || (!/[./\\]/.test(named) && !existsSync(file));
  return isName ? undefined : { file, base };
}

async function readPreset(text: string, folder: string): Promise<PresetEntry> {
  const { file, base } = locate(text, folder) ?? {};
  if (file === undefined) return builtInPreset(text).written;
  const what = `The preset ${file}`;
  const written = await readJsonFile(PresetSchema, file, what);
  return parsePreset(base === undefined ? written : { ...written, base }, what).written;
}
