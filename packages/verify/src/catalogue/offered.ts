import type { Capability } from "../format/driver-protocol.ts";
import type { Scenario } from "../format/scenario.ts";

/** The capabilities that a portable scenario needs, and that a host with these lacks. */
export function missingCapabilities(
  { capabilities = [] }: Scenario,
  has: readonly Capability[],
): Capability[] {
  return capabilities.filter((needed) => !has.includes(needed));
}
