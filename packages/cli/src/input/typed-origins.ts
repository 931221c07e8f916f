import { formatOriginPattern, LaneproofError, messageOf, parseDenials, parseOrigins } from "@laneproof/core";

/** Origins as people type them, each once and in its normal spelling. `source` names them in errors. */
export function typedOrigins(source: string, texts: readonly string[]): string[] {
  return spelled(source, () => parseOrigins(source, texts).map(formatOriginPattern));
}

export function typedDenials(source: string, texts: readonly string[]): string[] {
  return spelled(source, () => parseDenials(source, texts).map(({ text }) => text));
}

function spelled(source: string, parse: () => string[]): string[] {
  try {
    return [...new Set(parse())];
  } catch (error) {
    // The cause says the same without the position, which a flag does not have.
    const { cause = error } = error as Error;
    throw new LaneproofError("INVALID", `${source}: ${messageOf(cause)}`, { cause });
  }
}
