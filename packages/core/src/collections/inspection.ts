import { type Static, Type } from "typebox";
import { LaneproofError } from "../errors/error.ts";

/** The policy's data-loss settings. secretlint's recommended rules apply with or without them. */
export const InspectionSchema = Type.Object(
  {
    patterns: Type.Optional(
      Type.Array(Type.String({ minLength: 1, maxLength: 1000 }), {
        maxItems: 200,
        description:
          "Regular expressions, matched without regard to case. A text that matches one cannot be kept.",
      }),
    ),
    endpoint: Type.Optional(
      Type.String({
        pattern: "^https://[^\\s@]+$",
        description: "An https:// URL, without a password, that must pass every text too.",
      }),
    ),
    timeoutMs: Type.Optional(
      Type.Integer({ minimum: 1, maximum: 60_000, description: "How long each inspector may take." }),
    ),
  },
  { additionalProperties: false },
);
export type Inspection = Static<typeof InspectionSchema>;

export function compilePattern(pattern: string): RegExp {
  return new RegExp(pattern, "iu");
}

/** Throws for settings that fit the schema and could never be used. */
export function checkInspection({ patterns = [], endpoint }: Inspection): void {
  if (endpoint !== undefined && !URL.canParse(endpoint))
    throw new LaneproofError("INVALID", '"endpoint" is not a URL, so correct it.');
  patterns.forEach((pattern, at) => {
    try {
      compilePattern(pattern);
    } catch {
      throw new LaneproofError(
        "INVALID",
        `"patterns[${at}]" is not a JavaScript regular expression, so correct it.`,
      );
    }
  });
}
