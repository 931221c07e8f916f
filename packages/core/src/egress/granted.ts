import { matchOrigin, type Origin, type OriginPattern, originOf } from "../request/origin.ts";
import type { ParsedRequest } from "../request/parse.ts";
import { matchRules, type Rule } from "../rules/rule.ts";

/** How a lane's grants differ from a declaration. Their origins are in the terms' own lists as well. */
export interface Granted {
  /** Origins that the lane may visit, and where only `rules` let a change pass. */
  readonly visits: readonly OriginPattern[];
  /** Origins that must not lead to a private address, though they are listed by their full names. */
  readonly publicOnly: readonly OriginPattern[];
  /** They are apart from the lane's own rules, where the first match wins, so that they can shadow none of those. */
  readonly rules: readonly Rule[];
}

export function isPublicOnly(granted: Granted | undefined, origin: Origin): boolean {
  return granted !== undefined && matchOrigin(granted.publicOnly, origin) !== "none";
}

/** What grants make of a request's treatment. They never touch a read or a denial, and never drop an approval. */
export function treatmentWithin<Treatment extends string>(
  granted: Granted | undefined,
  request: ParsedRequest,
  own: Treatment,
): Treatment | "allow" | "approve" | "none" {
  if (granted === undefined || !["allow", "approve", "none"].includes(own)) return own;
  const origin = originOf(request.url);
  if (own !== "none" && origin !== undefined && matchOrigin(granted.visits, origin) === "none") return own;
  const effects = matchRules(granted.rules, request).map(({ rule }) => rule?.effect);
  if (effects.includes(undefined)) return "none";
  return own === "approve" || effects.includes("approve") ? "approve" : "allow";
}
