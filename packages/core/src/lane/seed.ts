import { LaneproofError } from "../errors/error.ts";
import { formatOriginPattern, isCovered, type OriginPattern } from "../request/origin.ts";
import type { Declaration } from "../schemas/declaration.ts";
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

/** The origins whose logins are copied: those that the seed names, or else all that are both `bound` and `reachable`. */
export function seededOrigins(
  { slot, origins }: Seed,
  bound: readonly OriginPattern[],
  reachable: readonly OriginPattern[],
): readonly OriginPattern[] {
  if (origins) return origins;
  const common = [
    ...reachable.filter((one) => isCovered(one, bound)),
    ...bound.filter((one) => isCovered(one, reachable)),
  ];
  if (common.length > 0) return [...new Map(common.map((one) => [formatOriginPattern(one), one])).values()];
  const fix = bound[0]
    ? `Allow one of the slot's origins, as in --allow ${formatOriginPattern(bound[0])}, or use another slot.`
    : `Give the slot origins with "laneproof slots bind ${slot} --allow ORIGIN", or use another slot.`;
  throw new LaneproofError(
    "BINDING_MISMATCH",
    `The lane may reach none of the origins of the slot "${slot}", so it would get no login. ${fix}`,
  );
}
