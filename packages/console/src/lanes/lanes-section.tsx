import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { Empty } from "../components/empty.tsx";
import { decidesEffects } from "../host/caller.ts";
import type { HostView } from "../host/host-view.ts";
import { address, go } from "../state/address.ts";
import { useCell } from "../state/cell.ts";
import { select, selection } from "../state/selection.ts";
import { ENDED, EndedLanesPage, LatestEndedLanes } from "../timeline/ended-lanes.tsx";
import { LanePage } from "./lane-page.tsx";

/** A lane is chosen for the person only if the address names none. From then on it stays, also when it ends. */
export function LanesSection({ lanes, effects, status }: HostView): VNode {
  const [asked] = useCell(address).path;
  const id = asked ?? (lanes.find((lane) => lane.id === selection.value.laneId) ?? lanes[0])?.id;
  useLayoutEffect(() => {
    if (id === undefined || id === ENDED || address.value.path[0] !== asked) return;
    select({ laneId: id });
    if (id !== asked) go({ section: "lanes", path: [id] }, "replace");
  }, [id, asked]);
  if (id === ENDED) return <EndedLanesPage />;
  if (id === undefined) {
    return (
      <div class="no-lane">
        <Empty
          title="No lane is open"
          command="laneproof run --allow https://example.com -- your-agent {cdp}"
        >
          A lane is one agent’s browser. It appears here as soon as it opens, and you can watch it or take
          over.
        </Empty>
        <LatestEndedLanes />
      </div>
    );
  }
  return (
    <LanePage
      key={id}
      id={id}
      overview={lanes.find((lane) => lane.id === id)}
      open={effects.filter((effect) => effect.lane === id)}
      decides={decidesEffects(status)}
    />
  );
}
