import { exceededBound, LaneproofError } from "@laneproof/core";
import { LIMITS } from "./limits.ts";

/** The refusal of a command or a call's body that is too deep or has too many values, with its top level as JSON. */
export function pastJsonLimits(json: Buffer): { refusal: LaneproofError; outline: string } | undefined {
  const exceeded = exceededBound(json, { depth: LIMITS.jsonDepth, values: LIMITS.jsonValues });
  if (exceeded === undefined) return undefined;
  const what =
    exceeded.bound === "depth"
      ? `are nested at most ${LIMITS.jsonDepth} deep`
      : `hold at most ${LIMITS.jsonValues} values`;
  const refusal = new LaneproofError(
    "LIMIT",
    `Arguments ${what}. Nothing was done. Send the data as one JSON text.`,
  );
  return { refusal, outline: exceeded.outline };
}
