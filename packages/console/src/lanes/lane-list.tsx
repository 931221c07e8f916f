import type { VNode } from "preact";
import { waitingGrants } from "../grants/grant-card.tsx";
import type { HostView } from "../host/host-view.ts";
import { address, go } from "../state/address.ts";
import { useCell } from "../state/cell.ts";
import { useControl } from "./control.ts";
import { LaneFacts } from "./lane-facts.tsx";

export function LaneList({ lanes, effects }: HostView): VNode {
  const { section, path } = useCell(address);
  const controlOf = useControl();
  return (
    <ul class="lane-list" aria-label="Lanes">
      {lanes.map((lane) => {
        const open = effects.filter((effect) => effect.lane === lane.id).length;
        return (
          <li key={lane.id}>
            <button
              data-control={controlOf(lane)}
              aria-current={section === "lanes" && lane.id === path[0]}
              onClick={() => go({ section: "lanes", path: [lane.id] })}
            >
              <bdi class="name">{lane.name}</bdi>
              <LaneFacts lane={lane} control={controlOf(lane)} />
              <span class="tags">
                {lane.humanRequest && <span class="tag asks">needs you</span>}
                {waitingGrants([lane]).length > 0 && <span class="tag asks">asks for permission</span>}
                {open > 0 && (
                  <span class="tag held">
                    {open} open {open === 1 ? "effect" : "effects"}
                  </span>
                )}
              </span>
            </button>
          </li>
        );
      })}
    </ul>
  );
}
