import { LaneproofError } from "@laneproof/core";
import type { HostClient } from "@laneproof/host";

export const LANE_ID = /^lane-[0-9a-f]{16}$/;

/** The lane that somebody means by an id, or by the name of an open lane. */
export async function laneIdOf(client: HostClient, named: string): Promise<string> {
  if (LANE_ID.test(named)) return named;
  const ids = (await client.lanes()).filter(({ name }) => name === named).map(({ id }) => id);
  const [id] = ids;
  if (id === undefined)
    throw new LaneproofError(
      "UNAVAILABLE",
      `No open lane is named ${JSON.stringify(named)}. "laneproof lanes" lists them.`,
    );
  if (ids.length > 1)
    throw new LaneproofError("INVALID", `Several lanes have that name. Give one of ${ids.join(", ")}.`);
  return id;
}
