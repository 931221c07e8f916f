import type { EgressTerms } from "../egress/egress.ts";
import { LaneproofError } from "../errors/error.ts";
import { formatOriginPattern, type OriginPattern } from "../request/origin.ts";

const MOST_ADMITTED = 20;

/**
 * A lane's terms for whoever has it now. A person may also visit the origins that were admitted for them, and needs
 * no approval for effects. The lane's rules, its claims and policy bind them like an agent.
 */
export function termsOfHolder<Terms extends EgressTerms>(
  declared: Terms,
  person: { readonly admitted: readonly OriginPattern[] } | undefined,
): Terms {
  return person
    ? { ...declared, allow: [...declared.allow, ...person.admitted], effects: "allow" }
    : declared;
}

/** The origins of a takeover once `more` are admitted: each once, the earlier ones first. Throws past the limit. */
export function admitOrigins(
  admitted: readonly OriginPattern[],
  more: readonly OriginPattern[],
): OriginPattern[] {
  const all = new Map([...admitted, ...more].map((pattern) => [formatOriginPattern(pattern), pattern]));
  if (all.size <= MOST_ADMITTED) return [...all.values()];
  throw new LaneproofError("LIMIT", `A takeover admits at most ${MOST_ADMITTED} origins. Admit fewer.`);
}
