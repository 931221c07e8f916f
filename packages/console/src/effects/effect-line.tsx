import type { Effect } from "@laneproof/core";
import type { VNode } from "preact";

export function EffectLine({ effect: { state, status, method, url } }: { effect: Effect }): VNode {
  return (
    <span class="effect-line">
      <span class={`tag ${state}`}>
        {state}
        {status !== undefined && ` ${status}`}
      </span>
      <code title={url}>
        <b>{method}</b> {url.replace(/^https:\/\//, "")}
      </code>
    </span>
  );
}
