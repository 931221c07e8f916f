import type { VNode } from "preact";
import { Empty } from "../components/empty.tsx";
import { decidesEffects } from "../host/caller.ts";
import type { HostView } from "../host/host-view.ts";
import { EffectCard } from "./effect-card.tsx";
import { GrantCard, waitingGrants } from "./grant-card.tsx";

export function EffectsSection({ lanes, effects, status }: HostView): VNode {
  const grants = waitingGrants(lanes);
  const nameOf = (lane: string): string =>
    lanes.find(({ id }) => id === lane)?.name ?? "a lane that has ended";
  if (effects.length + grants.length === 0) {
    return (
      <Empty title="Nothing waits for you">
        An effect is a request that may change something on a server. Those that need approval, or whose
        outcome is unknown, gather here from every lane. So do agents’ requests for permission.
      </Empty>
    );
  }
  return (
    <div class="page">
      {grants.length > 0 && <h1>Requests for permission</h1>}
      <ul class="effect-cards">
        {grants.map((grant) => (
          <GrantCard
            key={grant.id}
            grant={grant}
            decides={decidesEffects(status)}
            laneName={nameOf(grant.lane)}
          />
        ))}
      </ul>
      {effects.length > 0 && <h1>Open effects</h1>}
      <ul class="effect-cards">
        {effects.map((effect) => (
          <EffectCard
            key={effect.id}
            effect={effect}
            decides={decidesEffects(status)}
            laneName={nameOf(effect.lane)}
          />
        ))}
      </ul>
    </div>
  );
}
