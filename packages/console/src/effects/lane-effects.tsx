import type { Effect, Grant } from "@laneproof/core";
import type { VNode } from "preact";
import { SteadyList } from "../decide/steady-list.tsx";
import { GrantRequests } from "../grants/grant-card.tsx";
import { GrantsInForce } from "../grants/in-force.tsx";
import { useAnswer } from "../host/api.ts";
import { EffectCard } from "./effect-card.tsx";
import { EffectLine } from "./effect-line.tsx";

const MOST_SETTLED_SHOWN = 30;

interface LaneEffectsProps {
  readonly laneId: string;
  readonly open: readonly Effect[];
  readonly grants: readonly Grant[];
  readonly decides: boolean;
}

export function LaneEffects({ laneId, open, grants, decides }: LaneEffectsProps): VNode {
  const all = useAnswer<{ effects: Effect[] }>(`/v1/lanes/${laneId}/effects`)?.effects ?? [];
  const settled = all.filter(({ id }) => !open.some((effect) => effect.id === id));
  const lanes = [{ id: laneId, name: "", grants: [...grants] }];
  return (
    <section class="lane-effects" aria-label="Effects of this lane">
      <GrantRequests lanes={lanes} decides={decides} />
      <h2>Open effects</h2>
      <SteadyList
        label="Open effects"
        items={open}
        empty={
          <p class="hint">None. A request that needs approval, or whose outcome is unknown, waits here.</p>
        }
      >
        {(effect) => <EffectCard effect={effect} decides={decides} />}
      </SteadyList>
      <GrantsInForce lanes={lanes} decides={decides} />
      {settled.length > 0 && <h2>Settled</h2>}
      <ul class="settled">
        {settled
          .slice(-MOST_SETTLED_SHOWN)
          .toReversed()
          .map((effect) => (
            <li key={effect.id} title={effect.reason}>
              <EffectLine effect={effect} />
            </li>
          ))}
      </ul>
    </section>
  );
}
