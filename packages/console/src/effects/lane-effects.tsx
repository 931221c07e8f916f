import type { Effect } from "@laneproof/core";
import type { VNode } from "preact";
import { useAnswer } from "../host/api.ts";
import { EffectCard } from "./effect-card.tsx";
import { EffectLine } from "./effect-line.tsx";

const MOST_SETTLED_SHOWN = 30;

interface LaneEffectsProps {
  readonly laneId: string;
  readonly open: readonly Effect[];
  readonly decides: boolean;
}

export function LaneEffects({ laneId, open, decides }: LaneEffectsProps): VNode {
  const all = useAnswer<{ effects: Effect[] }>(`/v1/lanes/${laneId}/effects`)?.effects ?? [];
  const settled = all.filter(({ id }) => !open.some((effect) => effect.id === id));
  return (
    <section class="lane-effects" aria-label="Effects of this lane">
      <h2>Open effects</h2>
      {open.length === 0 && (
        <p class="hint">None. A request that needs approval, or whose outcome is unknown, waits here.</p>
      )}
      <ul class="effect-cards">
        {open.map((effect) => (
          <EffectCard key={effect.id} effect={effect} decides={decides} />
        ))}
      </ul>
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
