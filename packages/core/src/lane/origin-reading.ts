import { messageOf } from "../errors/error.ts";
import { formatOriginPattern } from "../request/origin.ts";
import { itemsOfList, parseDenials, parseOrigins } from "./origin-list.ts";

/** Whether a list is read as `--allow` or as `--deny` reads it. */
export type OriginList = "allow" | "deny";

/** What a typed list of origins means. */
export interface OriginReading {
  /** Each once, in its normal spelling. */
  readonly origins: readonly string[];
  /** A sentence for each entry that is no origin. */
  readonly problems: readonly string[];
}

export function readOrigins(text: string, list: OriginList = "allow"): OriginReading {
  const origins = new Set<string>();
  const problems = new Set<string>();
  // Read alone, the part of a password before a comma would be shown as an origin.
  const entries = text.split("\n").flatMap((line) => (line.includes("@") ? [line] : itemsOfList(line)));
  for (const entry of entries) {
    try {
      const meant =
        list === "deny"
          ? parseDenials(list, [entry]).map((denial) => denial.text)
          : parseOrigins(list, [entry]).map(formatOriginPattern);
      for (const origin of meant) origins.add(origin);
    } catch (error) {
      // The cause says the same without the position.
      problems.add(messageOf((error as Error).cause).replace(/^./, (first) => first.toUpperCase()));
    }
  }
  return { origins: [...origins], problems: [...problems] };
}

/** The text with each pasted URL cut to its origin. That allows more than the URL names, so a person must choose it. */
export function withoutPaths(text: string, list: OriginList = "allow"): string {
  const isValid = (part: string): boolean => readOrigins(part, list).problems.length === 0;
  return text.replaceAll(/\S+/g, (word) => {
    const [, origins = word] = /^((?:[^/?#]|(?<=:)\/\/|\/(?=[,;]))+)[/?#]/.exec(word) ?? [];
    return !isValid(word) && isValid(origins) ? origins : word;
  });
}
