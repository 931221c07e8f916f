import type { Grant, OpenEffect } from "@laneproof/core";
import type { VNode } from "preact";
import { GrantRequests } from "../grants/grant-card.tsx";
import { GrantsInForce } from "../grants/in-force.tsx";
import { OpenEffects, summaryOf } from "./open-effects.tsx";
import { Settled } from "./settled.tsx";

interface LaneEffectsProps {
  readonly laneId: string;
  readonly open: readonly OpenEffect[];
  readonly grants: readonly Grant[];
  readonly decides: boolean;
}

export function LaneEffects({ laneId, open, grants, decides }: LaneEffectsProps): VNode {
  const lanes = [{ id: laneId, name: "", grants: [...grants] }];
  return (
    <section class="lane-effects" aria-label="Effects of this lane">
      <GrantRequests lanes={lanes} decides={decides} />
      <section tabIndex={-1}>
        <div class="effects-heading">
          <h2>Open effects</h2>
          <span class="hint">{summaryOf(open)}</span>
        </div>
        <OpenEffects
          effects={open}
          decides={decides}
          watches
          named={false}
          empty={
            <p class="hint">None. A request that needs approval, or whose outcome is unknown, waits here.</p>
          }
        />
      </section>
      <GrantsInForce lanes={lanes} decides={decides} />
      <Settled laneId={laneId} open={open} />
    </section>
  );
}
