import { type Denial, denialOfAll } from "../egress/denials.ts";
import { LaneproofError } from "../errors/error.ts";
import { formatOriginPattern, intersectionOf, isCovered, type OriginPattern } from "../request/origin.ts";
import type { Declaration } from "../schemas/declaration.ts";
import { MOST_ORIGINS } from "../schemas/most-origins.ts";
import { parseSlotName, type SlotName } from "../schemas/slot-name.ts";
import { parseOrigins } from "./origin-list.ts";

export interface Seed {
  readonly slot: SlotName;
  /** Undefined if the declaration names none, until `seededOrigins` has found them in the slot's binding. */
  readonly origins: readonly OriginPattern[] | undefined;
}

export function parseSeed({ seed, slot, allow, resources = [] }: Declaration): Seed | undefined {
  if (seed === undefined) return undefined;
  if (slot !== undefined)
    throw new LaneproofError(
      "INVALID",
      '"seed" is for a fresh lane, and "slot" for a persistent one. Remove one.',
    );
  const reachable = [...parseOrigins("allow", allow), ...parseOrigins("resources", resources)];
  const origins = seed.origins && parseOrigins("seed.origins", seed.origins);
  const outside = origins?.find((one) => !isCovered(one, reachable));
  if (outside)
    throw new LaneproofError(
      "INVALID",
      `"seed.origins" is not valid: the lane may not reach ${formatOriginPattern(outside)}. Add it to "allow", or remove it.`,
    );
  return { slot: parseSlotName(seed.slot, '"seed.slot"'), origins };
}

export function formatSeed({ slot, origins }: Seed): Declaration["seed"] {
  return { slot, origins: origins?.map(formatOriginPattern) };
}

/** The origins whose logins are copied: those that the seed names, or else all that are `bound` and that the lane may reach. */
export function seededOrigins(
  { slot, origins }: Seed,
  bound: readonly OriginPattern[],
  {
    allow,
    resources,
    deny,
  }: Record<"allow" | "resources", readonly OriginPattern[]> & { readonly deny: readonly Denial[] },
): readonly OriginPattern[] {
  const wanted = origins ?? intersectionOf([...allow, ...resources], bound);
  const common = wanted.filter((one) => !denialOfAll(deny, one));
  if (common.length > MOST_ORIGINS) {
    throw new LaneproofError(
      "LIMIT",
      `The lane may reach over ${MOST_ORIGINS} origins of the slot "${slot}". Name those whose logins it needs in "seed.origins".`,
    );
  }
  if (common.length > 0) return common;
  const [first] = bound;
  const fix =
    wanted.length > 0
      ? "Take them out of --deny"
      : first
        ? `Allow one, as in --allow ${formatOriginPattern(first)}`
        : `Give the slot origins with "laneproof slots bind ${slot} --allow ORIGIN"`;
  throw new LaneproofError(
    "BINDING_MISMATCH",
    `The lane may reach none of the origins of the slot "${slot}", so it would get no login. ${fix}, or use another slot.`,
  );
}
