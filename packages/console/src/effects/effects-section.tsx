import type { VNode } from "preact";
import { Empty } from "../components/empty.tsx";
import { GrantRequests, waitingGrants } from "../grants/grant-card.tsx";
import { GrantsInForce, grantsInForce } from "../grants/in-force.tsx";
import { decidesEffects } from "../host/caller.ts";
import type { HostView } from "../host/host-view.ts";
import { EffectCard } from "./effect-card.tsx";

export function EffectsSection({ lanes, effects, status }: HostView): VNode {
  const grants = waitingGrants(lanes);
  const nameOf = (lane: string): string =>
    lanes.find(({ id }) => id === lane)?.name ?? "a lane that has ended";
  if (effects.length + grants.length + grantsInForce(lanes).length === 0) {
    return (
      <Empty title="Nothing waits for you">
        An effect is a request that may change something on a server. Those that need approval, or whose
        outcome is unknown, gather here from every lane. So do agents’ requests for permission.
      </Empty>
    );
  }
  return (
    <div class="page">
      <GrantRequests lanes={lanes} decides={decidesEffects(status)} named />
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
      <GrantsInForce lanes={lanes} decides={decidesEffects(status)} named />
    </div>
  );
}
