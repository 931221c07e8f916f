import type { EgressTerms } from "../egress/egress.ts";
import { LaneproofError } from "../errors/error.ts";
import { formatOriginPattern, isCovered, type OriginPattern } from "../request/origin.ts";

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

/**
 * Adds a slot's identity providers to the origins of a takeover, as far as the limit leaves room. Kept pages may still
 * run the agent's scripts, so then a person has to admit each.
 */
export function admitProviders(
  admitted: readonly OriginPattern[],
  providers: readonly OriginPattern[],
  pages: "keep" | "reload",
): readonly OriginPattern[] {
  if (pages === "keep") return admitted;
  return [...admitted, ...providers.filter((one) => !isCovered(one, admitted))].slice(0, MOST_ADMITTED);
}
