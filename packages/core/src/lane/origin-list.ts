import { LaneproofError, messageOf } from "../errors/error.ts";
import { type OriginPattern, parseOriginPattern } from "../request/origin.ts";

/** Parses a list of origins, and names `field` and the position in any error. */
export function parseOrigins(field: string, texts: readonly string[]): OriginPattern[] {
  return texts.map((text, at) => {
    try {
      return parseOriginPattern(text);
    } catch (cause) {
      throw new LaneproofError("INVALID", `"${field}[${at}]" is not valid: ${messageOf(cause)}`, { cause });
    }
  });
}
