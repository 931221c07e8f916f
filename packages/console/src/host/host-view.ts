import type { LaneOverview, OpenEffect, PolicyStatus } from "@laneproof/core";
import { useState } from "preact/hooks";
import { tellOfFailure, useAnswer } from "./api.ts";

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
  // Until the list has come, no page may say that nothing waits. If it cannot come, lanes can still be stopped.
  const [instead, setInstead] = useState<readonly OpenEffect[]>();
  const listed = useAnswer<{ effects: OpenEffect[] }>("/v1/effects", (refusal) => {
    tellOfFailure(refusal);
    setInstead([]);
  });
  const effects = listed?.effects ?? instead;
  const status = useAnswer<PolicyStatus>("/v1/policy");
  return lanes && effects && status && { status, lanes, effects };
}
