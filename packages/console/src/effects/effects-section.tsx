import type { OpenEffect } from "@laneproof/core";
import type { VNode } from "preact";
import { decidesEffects } from "../host/caller.ts";
import { GrantRequests, waitingGrants } from "../grants/grant-card.tsx";
import { GrantsInForce } from "../grants/in-force.tsx";
import type { HostView } from "../host/host-view.ts";
import { address, filterBy, hrefOf } from "../state/address.ts";
import { useCell } from "../state/cell.ts";
import { matches } from "./arrange.ts";
import type { Rights } from "./effect-card.tsx";
import { OpenEffects, summaryOf } from "./open-effects.tsx";
import { SettledEffect } from "./settled.tsx";

export function EffectsSection(host: HostView): VNode {
  const [id] = useCell(address).path;
  const rights = { decides: decidesEffects(host.status), watches: host.status.caller.kind === "operator" };
  return id === undefined ? <All {...host} {...rights} /> : <One key={id} id={id} {...host} {...rights} />;
}

function All({ lanes, effects, decides, watches }: HostView & Rights): VNode {
  const { lane = "", kind = "", q = "" } = useCell(address).query;
  const shown = effects.filter((effect) => matches(effect, { lane, kind, q }));
  const empty =
    effects.length > 0 ? (
      <p class="hint">No open effect matches these filters.</p>
    ) : (
      <div class="none-open">
        <h3>{waitingGrants(lanes).length === 0 ? "Nothing waits for you" : "None"}</h3>
        <p class="hint">
          An effect is a request that may change something on a server. Those that need approval, or whose
          outcome is unknown, gather here from every lane. So do agents’ requests for permission.
        </p>
      </div>
    );
  return (
    <div class="page effects-page" tabIndex={-1}>
      <div class="effects-heading">
        <h1>Effects</h1>
        <span class="hint">{summaryOf(effects)}</span>
      </div>
      <Filters effects={effects} lane={lane} kind={kind} q={q} />
      <GrantRequests lanes={lanes} decides={decides} named />
      <h2 class="unseen">Open effects</h2>
      <OpenEffects
        key={`${lane} ${kind} ${q}`}
        effects={shown}
        decides={decides}
        watches={watches}
        named
        empty={empty}
      />
      <GrantsInForce lanes={lanes} decides={decides} named />
    </div>
  );
}

function Filters({
  effects,
  lane,
  kind,
  q,
}: { effects: readonly OpenEffect[] } & Record<"lane" | "kind" | "q", string>): VNode {
  const names = new Map(effects.map((effect) => [effect.lane, effect.laneName ?? effect.lane]));
  if (lane !== "" && !names.has(lane)) names.set(lane, lane);
  return (
    <div class="effect-filters" role="search">
      <input
        type="search"
        aria-label="Search open effects"
        placeholder="Search"
        value={q}
        onInput={({ currentTarget }) => filterBy({ q: currentTarget.value })}
      />
      <select
        aria-label="Of lane"
        value={lane}
        onChange={({ currentTarget }) => filterBy({ lane: currentTarget.value })}
      >
        <option value="">All lanes</option>
        {[...names].map(([id, name]) => (
          <option key={id} value={id} label={name} />
        ))}
      </select>
      <select
        aria-label="Of kind"
        value={kind}
        onChange={({ currentTarget }) => filterBy({ kind: currentTarget.value })}
      >
        <option value="">All kinds</option>
        <option value="held" label="Held" />
        <option value="doubt" label="In doubt" />
        <option value="chatter" label="Chatter" />
      </select>
    </div>
  );
}

/** The page of one effect, or of one request for permission. */
function One({ id, lanes, effects, decides, watches }: HostView & Rights & { id: string }): VNode {
  const isGrant = id.startsWith("grant-");
  const asking = lanes.map((lane) => ({ ...lane, grants: lane.grants.filter((grant) => grant.id === id) }));
  return (
    <div class="page effects-page" tabIndex={-1}>
      <div class="effects-heading">
        <h1>{isGrant ? "Request" : "Effect"}</h1>
        <a href={hrefOf({ section: "effects" })}>All open effects</a>
      </div>
      {isGrant ? (
        <>
          <GrantRequests lanes={asking} decides={decides} named />
          {waitingGrants(asking).length === 0 && <p class="hint">This request waits for no decision.</p>}
        </>
      ) : (
        <OpenEffects
          effects={effects.filter((effect) => effect.id === id && effect.state !== "in-flight")}
          decides={decides}
          watches={watches}
          named
          empty={<SettledEffect id={id} watches={watches} />}
        />
      )}
    </div>
  );
}
