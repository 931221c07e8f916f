import { type EndedLane, type LaneRecord, searchable } from "@laneproof/core";
import type { Tables } from "./tables.ts";

export function endedLaneRow({ lane, declaration, ended }: LaneRecord): Tables["ended_lanes"] {
  const listed: EndedLane = { ...lane, owner: declaration?.owner, ended };
  return {
    lane_id: lane.id,
    place: `${ended.at}_${lane.id}`,
    search: searchable([lane.name, listed.owner].join(" ")),
    lane: JSON.stringify(listed),
  };
}
