import { type Declaration, formatOriginPattern, parseOriginPattern, type Refusal } from "@laneproof/core";

/** The flags that would have allowed these refusals. They can be pasted into any shell. */
export function flagsToAllow(refusals: readonly Refusal[], declared: Pick<Declaration, "effects">): string[] {
  const needing = (field: Refusal["needs"]): Refusal[] => refusals.filter(({ needs }) => needs === field);
  const origins = (field: Refusal["needs"]): string[] =>
    [...new Set(needing(field).flatMap(({ subject }) => pasteable(subject)))].toSorted();
  const allow = origins("allow");
  const resources = origins("resources").filter((origin) => !allow.includes(origin));
  const onlyReads = (declared.effects ?? "none") === "none";
  const effects =
    needing("effects").length > 0 ||
    (onlyReads && needing("allow").some(({ code }) => code === "EFFECT_DENIED"));
  return [
    ...allow.map((origin) => `--allow ${origin}`),
    ...resources.map((origin) => `--resources ${origin}`),
    ...(effects ? ["--effects allow"] : []),
    ...(needing("downloads").length > 0 ? ["--downloads"] : []),
    ...(needing("uploads").length > 0 ? ["--uploads FOLDER"] : []),
    ...(needing("exportCookies").length > 0 ? ["--export-cookies"] : []),
  ];
}

/** A page chooses these names, and a URL's host may hold `$`, `;`, `,` or `*`. No flag could allow such a one. */
function pasteable(subject: string): string[] {
  try {
    const pattern = parseOriginPattern(subject);
    if (pattern.wildcard) return [];
    const origin = formatOriginPattern(pattern);
    return [origin.includes("[") ? `"${origin}"` : origin];
  } catch {
    return [];
  }
}
