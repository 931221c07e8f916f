import type { OpenEffect } from "@laneproof/core";
import { counted } from "@laneproof/core/browser";
import type { ComponentChildren, VNode } from "preact";
import { Gone, SteadyList } from "../decide/steady-list.tsx";
import { type Group, groupsOf, queuesOf } from "./arrange.ts";
import { EffectCard, type Rights } from "./effect-card.tsx";
import { EffectItems } from "./effect-line.tsx";

interface OpenEffectsProps extends Rights {
  readonly effects: readonly OpenEffect[];
  readonly named: boolean;
  readonly empty: ComponentChildren;
}

/** The effects that wait for a person, in one list so that no kind of them moves another. Those on their way follow. */
export function OpenEffects({ effects, empty, ...card }: OpenEffectsProps): VNode {
  const queues = queuesOf(effects);
  const inFlight = effects.filter(({ state }) => state === "in-flight");
  return (
    <>
      <SteadyList label="Open effects" items={groupsOf(effects)} empty={inFlight.length === 0 && empty}>
        {(group, allGone) => (
          <div class="effect-group" data-kind={group.kind}>
            <h3>{allGone ? "No longer waiting" : headingOf(group)}</h3>
            {group.kind === "doubt" && (
              <p class="advice hint">
                Look on the site, then say what happened. Your own browser may not be signed in as the agent
                was, and so may not show the change.
                {card.watches && " While the lane is open, you can take it over and look there."}
              </p>
            )}
            <SteadyList
              label={headingOf(group)}
              items={allGone ? [] : group.effects}
              empty={group.effects.map((effect) => (
                <Gone.Provider key={effect.id} value>
                  <EffectCard {...card} effect={effect} gone />
                </Gone.Provider>
              ))}
            >
              {(effect, gone) => <EffectCard {...card} effect={effect} gone={gone} />}
            </SteadyList>
            {queues
              .filter((last) => group.effects.includes(last))
              .map(({ id, queued = 0, url }) => (
                <p key={id} class="queued hint">
                  <b>{counted(queued, "more request")}</b> to {new URL(url).host}{" "}
                  {queued === 1 ? "waits" : "wait"} behind these. The browser sends six at a time, so each
                  comes here when one of these is decided.
                </p>
              ))}
          </div>
        )}
      </SteadyList>
      {inFlight.length > 0 && (
        <ul class="settled" aria-label="Sent, and not answered yet">
          <EffectItems effects={inFlight} />
        </ul>
      )}
    </>
  );
}

function headingOf({ kind, effects }: Group): string {
  const { length } = effects;
  if (kind === "doubt") return `In doubt (${length})`;
  if (kind === "chatter") return `The page’s own chatter (${length})`;
  if (length === 1) return "Held for approval";
  const inputs = { clicked: "click", pressed: "key press", "ran a script": "script" };
  const said = effects[0]?.cause?.replace(/^a person /, "") ?? "";
  const [, input = "input"] = Object.entries(inputs).find(([verb]) => said.startsWith(verb)) ?? [];
  return `${length} requests from one ${input}`;
}

/** Like "6 held, 4 waiting behind, 1 in doubt". */
export function summaryOf(effects: readonly OpenEffect[]): string {
  const count = (...states: string[]): number => effects.filter(({ state }) => states.includes(state)).length;
  const counts = {
    held: count("held"),
    "waiting behind": queuesOf(effects).reduce((sum, { queued = 0 }) => sum + queued, 0),
    "in doubt": count("unknown", "answered"),
  };
  return Object.entries(counts)
    .flatMap(([what, many]) => (many === 0 ? [] : `${many} ${what}`))
    .join(", ");
}
