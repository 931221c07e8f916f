import { LaneproofError } from "../errors/error.ts";
import { formatOriginPattern, matchOrigin, type Origin } from "../request/origin.ts";
import type { Declaration } from "../schemas/declaration.ts";
import { parseSlotName, type SlotName } from "../schemas/slot-name.ts";
import { parseOrigins } from "./origin-list.ts";

export interface Seed {
  readonly slot: SlotName;
  readonly origins: readonly Origin[];
}

export function parseSeed({ seed, slot, allow, resources = [] }: Declaration): Seed | undefined {
  if (seed === undefined) return undefined;
  if (slot !== undefined)
    throw new LaneproofError(
      "INVALID",
      '"seed" is for a fresh lane, and "slot" for a persistent one. Remove one.',
    );
  const reachable = [...parseOrigins("allow", allow), ...parseOrigins("resources", resources)];
  const origins = parseOrigins("seed.origins", seed.origins ?? []).map((pattern, at) => {
    const origin = formatOriginPattern(pattern) as Origin;
    if (!pattern.wildcard && matchOrigin(reachable, origin) !== "none") return origin;
    throw new LaneproofError(
      "INVALID",
      `"seed.origins[${at}]" is not valid: give one origin, with no wildcard, that the lane may reach.`,
    );
  });
  return { slot: parseSlotName(seed.slot, '"seed.slot"'), origins };
}

export function formatSeed({ slot, origins }: Seed): Declaration["seed"] {
  return { slot, origins: [...origins] };
}
