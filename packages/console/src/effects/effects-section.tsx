import type { VNode } from "preact";
import { Empty } from "../components/empty.tsx";
import { decidesEffects } from "../host/caller.ts";
import type { HostView } from "../host/host-view.ts";
import { EffectCard } from "./effect-card.tsx";

export function EffectsSection({ lanes, effects, status }: HostView): VNode {
  if (effects.length === 0) {
    return (
      <Empty title="Nothing waits for you">
        An effect is a request that may change something on a server. Those that need approval, or whose
        outcome is unknown, gather here from every lane.
      </Empty>
    );
  }
  return (
    <div class="page">
      <h1>Open effects</h1>
      <ul class="effect-cards">
        {effects.map((effect) => (
          <EffectCard
            key={effect.id}
            effect={effect}
            decides={decidesEffects(status)}
            laneName={lanes.find(({ id }) => id === effect.lane)?.name ?? "a lane that has ended"}
          />
        ))}
      </ul>
    </div>
  );
}
