import { type Static, Type } from "typebox";
import { BUILT_IN_PRESETS } from "../built-in-presets.ts";
import { LaneproofError, messageOf } from "../error.ts";
import { nearestWord, parseShape } from "../shape.ts";
import { parseRules, type Rule, RuleSchema, type WrittenRule } from "./rule.ts";
import { literalPath } from "./url-pattern.ts";

export const PRESET_FORMAT = "laneproof/preset/v1";

export const PresetSchema = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    format: Type.Literal(PRESET_FORMAT),
    name: Type.String({
      pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$",
      description: 'Up to 64 letters, digits and . _ -, like "our-shop".',
    }),
    description: Type.Optional(Type.String({ maxLength: 2000 })),
    base: Type.Optional(
      Type.String({
        maxLength: 2000,
        description:
          'Where the application is, like "https://example.com/blog" or "/blog". Default: at the root of every origin.',
      }),
    ),
    rules: Type.Array(
      Type.Object(
        // With no "allow" or "approve", a preset never lets a read-only lane change anything.
        { ...RuleSchema.properties, effect: Type.Enum(["read", "chatter", "change", "deny", "graphql"]) },
        { additionalProperties: false },
      ),
      { maxItems: 500, description: "The first match wins." },
    ),
  },
  { additionalProperties: false },
);
export type WrittenPreset = Static<typeof PresetSchema>;

/** A preset itself is checked by `parsePresets`, which can say what is wrong inside it. */
export const PresetListSchema = Type.Array(
  Type.Union([Type.String({ maxLength: 2100 }), Type.Unsafe<WrittenPreset>({ type: "object" })], {
    description:
      'A built-in preset\'s name, like "wordpress" or "wordpress@https://example.com/blog", or a whole preset.',
  }),
  { maxItems: 20, description: "Rules for applications. They come after the other rules." },
);
export type PresetEntry = Static<typeof PresetListSchema>[number];

export interface Preset {
  /** As it was declared. */
  readonly written: PresetEntry;
  readonly name: string;
  readonly rules: readonly Rule[];
}

export const BUILT_IN_PRESET_NAMES: readonly string[] = Object.keys(BUILT_IN_PRESETS);

/** Compiling a preset's patterns takes longer than opening a lane. */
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
      rules: parseRules(base === undefined ? rules : rules.map(mover(base))),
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
  const preset = {
    ...parsePreset({ ...(BUILT_IN_PRESETS[name] as object), base }, `The preset ${name}`),
    written: text,
  };
  if (base === undefined) builtIn.set(name, preset);
  return preset;
}

function mover(base: string): (rule: WrittenRule) => WrittenRule {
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
