import type { LaneOverview } from "@laneproof/core";
import type { VNode } from "preact";
import { TimeLeft } from "../components/time-left.tsx";
import type { Control } from "./control.ts";

export function LaneFacts({ lane, control }: { lane: LaneOverview; control: Control }): VNode {
  const holder =
    control === "you" ? "you" : (lane.holder ?? (lane.state === "released" ? "ending" : "changing hands"));
  return (
    <span class="facts">
      <bdi class="holder">{holder}</bdi>
      <span>epoch {lane.epoch}</span>
      {lane.state === "expired" && <span>expired</span>}
      {lane.state === "held" && <TimeLeft until={lane.expiresAt ?? 0} />}
    </span>
  );
}
