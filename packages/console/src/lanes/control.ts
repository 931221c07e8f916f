import type { LaneOverview } from "@laneproof/core";
import { keys } from "../host/connection.ts";
import { useCell } from "../state/cell.ts";

/** Who has a lane, as this console sees it. `lapsed` is a person's lease that has run out. */
export type Control = "agent" | "you" | "another-person" | "lapsed" | "expired" | "changing";

export function useControl(): (lane: LaneOverview) => Control {
  const held = useCell(keys);
  return ({ id, state, epoch, takeover }) => {
    if (state === "vacant" || state === "released") return "changing";
    if (state === "expired") return takeover ? "lapsed" : "expired";
    if (!takeover) return "agent";
    return held[id]?.epoch === epoch ? "you" : "another-person";
  };
}
