import type { Effect } from "@laneproof/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAnswer } from "../host/api.ts";

/** What became of an effect that waits no more. It stops asking once the effect is no longer on its way. */
export function Outcome({ id }: { id: string }): VNode {
  const [last, setLast] = useState<Effect>();
  const asked = useAnswer<Effect>(last ? undefined : `/v1/effects/${id}`);
  if (asked && asked.state !== "held" && asked.state !== "in-flight") setLast(asked);
  const effect = last ?? asked;
  return (
    <p class="outcome" role="status">
      {effect && outcomeOf(effect)}
    </p>
  );
}

export function outcomeOf({ state, status, reason = "", unheard, decisions = [] }: Effect): string {
  const by = (decision: string): string | undefined =>
    decisions.findLast((one) => one.decision === decision)?.by;
  const sent = by("approve") === undefined ? "Sent" : `Approved by ${by("approve")}, and sent`;
  switch (state) {
    case "held":
      return "Not sent yet.";
    case "denied":
      return by("deny") === undefined ? `Not sent. ${reason}` : `Denied by ${by("deny")}. Nothing was sent.`;
    case "not-sent":
      return `Not sent. ${reason}`;
    case "in-flight":
      return `${sent}. The page is waiting for the answer.`;
    case "unknown":
      return `${sent}. Its outcome is unknown.`;
    case "answered":
      return `${sent}.${status === undefined ? "" : ` The site answered ${status}.`}${unheard ? " The page never heard that." : ""}`;
    case "applied":
    case "not-applied":
      return `Recorded as ${state.replace("-", " ")}${by(state) === undefined ? "" : ` by ${by(state)}`}.`;
  }
}
