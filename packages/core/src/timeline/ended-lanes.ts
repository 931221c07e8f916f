import type { LaneEnd, LaneFacts } from "../schemas/lane-record.ts";
import type { LaneSummary } from "./entries.ts";
import { endingInWords } from "./sentences.ts";

/** What the store keeps of an ended lane in order to list it. */
export type EndedLane = LaneFacts["lane"] & { readonly owner?: string | undefined; readonly ended: LaneEnd };

export function summaryOf(lane: Omit<EndedLane, "ended"> & { ended?: LaneEnd | undefined }): LaneSummary {
  return { ...lane, ending: lane.ended && endingInWords(lane.ended) };
}
