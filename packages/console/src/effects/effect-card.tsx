import type { Effect, HeldRequest } from "@laneproof/core";
import type { VNode } from "preact";
import { TimeLeft } from "../components/time-left.tsx";
import { Decide } from "../decide/decide.tsx";
import { ActionDecision } from "../grants/action-decision.tsx";
import { act, useAnswer } from "../host/api.ts";
import { EffectLine } from "./effect-line.tsx";

const UNHEARD = "The page never heard the answer.";

interface EffectCardProps {
  readonly effect: Effect;
  readonly laneName?: string;
  /** Whether the person who sees it may decide it. */
  readonly decides: boolean;
}

/** An effect that is not settled, with the decisions that its state allows. */
export function EffectCard({ effect, laneName, decides }: EffectCardProps): VNode {
  const { id, state, epoch, heldUntil, operations = [], name, cause, warning, fields = [] } = effect;
  const telling = fields.filter(({ value, oneTime }) => value && !oneTime);
  const path = `/v1/effects/${id}`;
  const request = useAnswer<{ request?: HeldRequest }>(state === "held" ? path : undefined)?.request;
  const button = (label: string, call: string, body = {}): VNode => (
    <Decide subject={`${id} ${label}`} onDecide={() => act(`${path}/${call}`, body)}>
      {label}
    </Decide>
  );
  return (
    <div class="effect-card" data-state={state}>
      {name !== undefined && <b>{name}</b>}
      <EffectLine effect={{ ...effect, url: request?.url ?? effect.url }} />
      <span class="facts">
        {laneName !== undefined && <bdi class="holder">{laneName}</bdi>}
        <span>epoch {epoch}</span>
        {cause !== undefined && <bdi>{cause}</bdi>}
        {operations.length > 0 && <span>{operations.join(", ")}</span>}
        {state === "held" && heldUntil !== undefined && <TimeLeft until={heldUntil} />}
      </span>
      {request && request.body !== "" && <pre tabIndex={0}>{request.body}</pre>}
      {state !== "held" && telling.length > 0 && (
        <pre tabIndex={0}>
          {telling.map((field) => `${field.name}: ${JSON.stringify(field.value)}`).join("\n")}
        </pre>
      )}
      {state === "held" && warning !== undefined && <p class="notice warning">{warning}</p>}
      {request?.complete === false && <p class="notice warning">Part of this request is not shown.</p>}
      {!decides && state !== "in-flight" && (
        <p class="hint">
          {state === "held" ? "Not sent yet." : (effect.reason ?? UNHEARD)} Under this host’s policy, an
          approver decides it.
        </p>
      )}
      {decides && state === "held" && (
        <div class="buttons">
          <span class="hint">Not sent yet.</span>
          {button("Deny", "deny")}
          <Decide
            subject={`${id} Approve`}
            class="primary"
            disabled={!request}
            onDecide={() => act(`${path}/approve`)}
          >
            Approve
          </Decide>
        </div>
      )}
      {decides && <ActionDecision effect={effect} />}
      {state === "in-flight" && <p class="hint">Sent. The page is waiting for the answer.</p>}
      {decides && (state === "unknown" || state === "answered") && (
        <>
          <p class="hint">{effect.reason ?? UNHEARD} Look on the site, then say what happened.</p>
          <div class="buttons">
            {button("Not applied", "reconcile", { outcome: "not-applied" })}
            {button("Applied", "reconcile", { outcome: "applied" })}
          </div>
        </>
      )}
    </div>
  );
}
