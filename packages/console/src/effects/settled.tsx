import type { Effect, OpenEffect } from "@laneproof/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { PageText } from "../components/page-text.tsx";
import { Time } from "../components/time.tsx";
import { useAnswer } from "../host/api.ts";
import { hrefOf } from "../state/address.ts";
import { EffectLine, RequestLine, StateTag } from "./effect-line.tsx";
import { outcomeOf } from "./outcome.tsx";

const MOST_SHOWN = 30;
/** Open effects are among the latest too. */
const ASKED = 100;

/** A lane's latest effects that wait for nothing, newest first. */
export function Settled({ laneId, open }: { laneId: string; open: readonly Effect[] }): VNode | null {
  const latest =
    useAnswer<{ effects: Effect[] }>(`/v1/lanes/${laneId}/effects?limit=${ASKED}`)?.effects ?? [];
  const settled = latest.filter(
    ({ id, state }) => state !== "held" && state !== "in-flight" && !open.some((effect) => effect.id === id),
  );
  const shown = settled.slice(-MOST_SHOWN).toReversed();
  const hasOlder = settled.length > MOST_SHOWN || latest.length === ASKED;
  if (shown.length === 0 && !hasOlder) return null;
  return (
    <section class="settled-effects">
      <h2>Settled</h2>
      <ul class="settled" aria-label="Settled effects">
        {shown.map((effect) => (
          <li key={effect.id} title={effect.reason}>
            <span class="effect-line">
              <StateTag effect={effect} />
              <a href={hrefOf({ section: "effects", path: [effect.id] })}>
                <Time at={effect.createdAt} />
              </a>
            </span>
            {effect.name !== undefined && (
              <b>
                <PageText text={effect.name} />
              </b>
            )}
            <RequestLine effect={effect} />
          </li>
        ))}
      </ul>
      <p class="hint">
        {hasOlder && `These are the latest ${shown.length}. `}
        <a href={hrefOf({ section: "lanes", path: [laneId, "timeline"], query: { kind: "effects" } })}>
          {hasOlder ? "Older effects are in the timeline" : "See them in the timeline"}
        </a>
      </p>
    </section>
  );
}

/** One effect that waits for nobody, and what became of it. */
export function SettledEffect({ id, watches }: { id: string; watches: boolean }): VNode {
  const [refusal, setRefusal] = useState("");
  const effect = useAnswer<OpenEffect>(`/v1/effects/${id}`, ({ message }) => setRefusal(message));
  if (effect === undefined) return <p class="hint">{refusal}</p>;
  const { title, cause, createdAt, lane } = effect;
  return (
    <article class="effect-card">
      <h2>
        <PageText text={title} />
      </h2>
      <EffectLine effect={effect} />
      <p class="cause">{cause !== undefined && <PageText text={cause} />}</p>
      <p class="outcome" role="status">
        {outcomeOf(effect)}
      </p>
      <p class="when">
        <Time at={createdAt} />
        <code>{id}</code>
        {watches && (
          <a href={hrefOf({ section: "lanes", path: [lane, "timeline"], query: { kind: "effects" } })}>
            Its lane’s timeline
          </a>
        )}
      </p>
    </article>
  );
}
