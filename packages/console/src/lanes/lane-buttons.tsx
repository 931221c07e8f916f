import type { Effect, LaneOverview } from "@laneproof/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Control } from "./control.ts";
import { StopDialog } from "./stop-dialog.tsx";
import { HandBackDialog, TakeoverDialog } from "./takeover-dialogs.tsx";

interface LaneButtonsProps {
  readonly lane: LaneOverview;
  readonly control: Control;
  readonly open: readonly Effect[];
}

/** None of these decides anything: each opens a dialog. */
export function LaneButtons({ lane, control, open }: LaneButtonsProps): VNode {
  const [asking, setAsking] = useState<"stop" | "takeover" | "hand-back">();
  const close = (): void => setAsking(undefined);
  return (
    <>
      <div class="buttons">
        <button class="stop" onClick={() => setAsking("stop")}>
          Stop lane
        </button>
        {lane.takeover && control !== "you" && control !== "changing" && (
          <button onClick={() => setAsking("hand-back")}>Hand back</button>
        )}
        {/* One element for both, so that it keeps the focus through a change of hands. */}
        <button
          class="primary"
          aria-disabled={control === "changing"}
          onClick={() => control !== "changing" && setAsking(control === "you" ? "hand-back" : "takeover")}
        >
          {control === "you" ? "Hand back" : "Take over"}
        </button>
      </div>
      {asking === "stop" && <StopDialog lane={lane} control={control} open={open} onClose={close} />}
      {asking === "takeover" && <TakeoverDialog lane={lane} open={open} onClose={close} />}
      {asking === "hand-back" && <HandBackDialog lane={lane} open={open} onClose={close} />}
    </>
  );
}
