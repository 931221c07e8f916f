import type { LaneOverview, OpenEffect, PolicyStatus } from "@laneproof/core";
import { useAnswer } from "./api.ts";

/** What every page of the console is given. */
export interface HostView {
  /** Who is signed in, and the policy in force. */
  readonly status: PolicyStatus;
  readonly lanes: readonly LaneOverview[];
  /** The effects that are not settled, also those of lanes that have ended. */
  readonly effects: readonly OpenEffect[];
}

export function useHostView(): HostView | undefined {
  const lanes = useAnswer<{ lanes: LaneOverview[] }>("/v1/console/lanes")?.lanes;
  const effects = useAnswer<{ effects: OpenEffect[] }>("/v1/effects")?.effects ?? [];
  const status = useAnswer<PolicyStatus>("/v1/policy");
  return lanes && status && { status, lanes, effects };
}
