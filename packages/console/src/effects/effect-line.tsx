import type { Effect } from "@laneproof/core";
import type { VNode } from "preact";

export function EffectLine({ effect }: { effect: Effect }): VNode {
  return (
    <span class="effect-line">
      <StateTag effect={effect} />
      <RequestLine effect={effect} />
    </span>
  );
}

/** The items of a list that only names its effects. */
export function EffectItems({ effects }: { effects: readonly Effect[] }): VNode {
  return (
    <>
      {effects.map((effect) => (
        <li key={effect.id}>
          <EffectLine effect={effect} />
        </li>
      ))}
    </>
  );
}

export function StateTag({ effect: { state, status } }: { effect: Effect }): VNode {
  return (
    <span class={`tag ${state}`}>
      {state}
      {status !== undefined && ` ${status}`}
    </span>
  );
}

/** The real method and the address. */
export function RequestLine({ effect: { method, sentAs, url } }: { effect: Effect }): VNode {
  return (
    <code class="request-line">
      <b>{method}</b> {url.replace(/^https:\/\//, "")}
      {sentAs !== undefined && <small> sent as {sentAs}</small>}
    </code>
  );
}
