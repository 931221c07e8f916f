import { LaneproofError, messageOf } from "../errors/error.ts";
import { nearestWord, parseShape } from "../formats/shape.ts";
import { type PresetEntry, PresetSchema, type WrittenPreset } from "../schemas/preset.ts";
import type { WrittenRule } from "../schemas/rule.ts";
import { BUILT_IN_PRESET_NAMES, BUILT_IN_PRESETS } from "./built-in-presets.ts";
import { parseRules, type Rule } from "./rule.ts";
import { literalPath } from "./url-pattern.ts";

export interface Preset {
  /** As it was declared. */
  readonly written: PresetEntry;
  readonly name: string;
  readonly rules: readonly Rule[];
}

/** Lanes share them, and with them their compiled patterns. */
const builtIn = new Map<string, Preset>();

/** Throws `INVALID`, with the preset's position and the fix. */
export function parsePresets(entries: readonly PresetEntry[]): Preset[] {
  return entries.map((entry, at) => {
    try {
      return typeof entry === "string" ? builtInPreset(entry) : parsePreset(entry, "The preset");
    } catch (cause) {
      throw new LaneproofError("INVALID", `"presets[${at}]": ${messageOf(cause)}`, { cause });
    }
  });
}

/** `what` names it in an error, as in "The preset shop.json". */
export function parsePreset(value: unknown, what: string): Preset {
  const written = parseShape(PresetSchema, value, what);
  try {
    const { base, rules } = written;
    return {
      written,
      name: written.name,
      rules: parseRules(base === undefined ? rules : rules.map(rebaser(base))),
    };
  } catch (cause) {
    throw new LaneproofError("INVALID", `${what} is not valid: ${messageOf(cause)}`, { cause });
  }
}

/** `NAME`, or `NAME@BASE`. */
export function builtInPreset(text: string): Preset {
  const known = builtIn.get(text);
  if (known) return known;
  const [, name = "", base] = /^([^@]*)(?:@(.*))?$/s.exec(text.trim()) ?? [];
  if (!BUILT_IN_PRESET_NAMES.includes(name)) {
    const nearest =
      nearestWord(name.slice(0, 80), BUILT_IN_PRESET_NAMES) ??
      BUILT_IN_PRESET_NAMES.find((one) => name !== "" && one.startsWith(name));
    const fix =
      nearest === undefined ? `Use one of ${BUILT_IN_PRESET_NAMES.join(", ")}` : `Write "${nearest}"`;
    throw new LaneproofError(
      "INVALID",
      `There is no built-in preset ${JSON.stringify(name.slice(0, 80))}. ${fix}, or give a preset of your own: its file to --preset, or its JSON in this list.`,
    );
  }
  const written = BUILT_IN_PRESETS[name] as WrittenPreset;
  if (base !== undefined)
    return { ...parsePreset({ ...written, base }, `The preset ${name}`), written: text };
  const preset = { written: name, name, rules: parseRules(written.rules, true) };
  builtIn.set(name, preset);
  return preset;
}

function rebaser(base: string): (rule: WrittenRule) => WrittenRule {
  const url = /^(https?:\/\/|\/(?!\/))[^?#@\s]*$/i.test(base) ? URL.parse(base, "https://any.invalid") : null;
  if (url === null)
    throw new Error('its base must be a web URL or a path, like "https://example.com/blog", with no query.');
  const site = base.startsWith("/")
    ? ""
    : `${url.protocol}//${url.hostname.replaceAll(":", "\\:")}${url.port && `:${url.port}`}`;
  const path = url.pathname.replace(/\/$/, "");
  return (rule) =>
    rule.url.startsWith("/")
      ? {
          ...rule,
          url: `${site}${literalPath(path)}${rule.url}`,
          ...(rule.lookUp && { lookUp: { ...rule.lookUp, url: `${path}${rule.lookUp.url}` } }),
        }
      : rule;
}
