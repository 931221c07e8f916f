import type { Effect, LaneOverview } from "@laneproof/core";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Empty } from "../components/empty.tsx";
import { LaneEffects } from "../effects/lane-effects.tsx";
import { decidesEffects } from "../host/caller.ts";
import type { HostView } from "../host/host-view.ts";
import { address, go } from "../state/address.ts";
import { useCell } from "../state/cell.ts";
import { select, selection } from "../state/selection.ts";
import { useControl } from "./control.ts";
import { LaneFacts } from "./lane-facts.tsx";
import { LaneNotices } from "./lane-notices.tsx";
import { Panel } from "./panel.tsx";
import { HandBackDialog, TakeoverDialog } from "./takeover-dialogs.tsx";

export function LanesSection({ lanes, effects, status }: HostView): VNode {
  const [asked] = useCell(address).path;
  const laneId = asked ?? selection.value.laneId;
  const lane = lanes.find(({ id }) => id === laneId) ?? lanes[0];
  const shownId = lane?.id;
  useLayoutEffect(() => {
    if (shownId === undefined || address.value.path[0] !== asked) return;
    select({ laneId: shownId });
    if (shownId !== asked) go({ section: "lanes", path: [shownId] }, "replace");
  }, [shownId, asked]);
  if (lane === undefined) {
    return (
      <Empty title="No lane is open" command="laneproof run --allow https://example.com -- your-agent {cdp}">
        A lane is one agent’s browser. It appears here as soon as it opens, and you can watch it or take over.
      </Empty>
    );
  }
  const open = effects.filter((effect) => effect.lane === lane.id);
  return <LanePage key={lane.id} lane={lane} open={open} decides={decidesEffects(status)} />;
}

interface LanePageProps {
  readonly lane: LaneOverview;
  readonly open: readonly Effect[];
  readonly decides: boolean;
}

function LanePage({ lane, open, decides }: LanePageProps): VNode {
  const control = useControl()(lane);
  const [asking, setAsking] = useState<"takeover" | "hand-back">();
  const close = (): void => setAsking(undefined);
  return (
    <div class="lane" data-control={control} tabIndex={-1}>
      <header>
        <div>
          <h1>
            <bdi>{lane.name}</bdi>
          </h1>
          <LaneFacts lane={lane} control={control} />
        </div>
        <div class="buttons">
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
      </header>
      <div class="columns">
        <div class="lane-main">
          <LaneNotices lane={lane} control={control} />
          <Panel lane={lane} inControl={control === "you"} />
        </div>
        <LaneEffects laneId={lane.id} open={open} grants={lane.grants} decides={decides} />
      </div>
      {asking === "takeover" && <TakeoverDialog lane={lane} open={open} onClose={close} />}
      {asking === "hand-back" && <HandBackDialog lane={lane} open={open} onClose={close} />}
    </div>
  );
}
