import { type Static, Type } from "typebox";
import { RuleSchema } from "./rule.ts";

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

