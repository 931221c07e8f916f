import type { ActionDecided, ActionPreview, Effect, GrantPreview } from "@laneproof/core";
import type { VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import { Choice } from "../components/choice.tsx";
import { Modal } from "../components/modal.tsx";
import { Gone } from "../decide/steady-list.tsx";
import { call, problem } from "../host/api.ts";
import { Matched } from "./change-details.tsx";

/** For a held request's card: allows or denies its action for the rest of the lane. */
export function ActionDecision({ effect }: { effect: Effect }): VNode {
  const [preview, setPreview] = useState<ActionPreview>();
  const waits = !useContext(Gone) && effect.state === "held";
  const path = `/v1/effects/${effect.id}/action`;
  const open = (): void =>
    void call<ActionPreview>(path).then(setPreview, (error: Error) => problem.set(error.message));
  const decide = async (form: FormData): Promise<void> => {
    const decision = form.get("decision");
    const { state, reason = "" } = (await call<ActionDecided>(path, { decision })).effect;
    if (decision === "allow" && ["held", "denied", "not-sent"].includes(state))
      problem.set(`The action is allowed from now on, but this request was not sent. ${reason}`);
  };
  const change = preview?.allow.change ?? preview?.deny.change;
  return (
    <>
      {waits && (
        <button class="quiet action-decision" onClick={open}>
          Decide for the rest of the lane…
        </button>
      )}
      {preview && (
        <Modal
          title="This action, for the rest of the lane"
          confirm="Confirm"
          onConfirm={decide}
          onClose={() => setPreview(undefined)}
        >
          {change && (
            <div class="field">
              {change.action?.name !== undefined && <b class="grant-words">{change.action.name}</b>}
              <Matched change={change} />
              <p class="hint">{coverageOf(change.action?.text ?? "")}</p>
            </div>
          )}
          <fieldset aria-label="Decision">
            <Decision value="allow" label="Allow" preview={preview.allow}>
              This request is sent, and later ones are sent without asking. Others that are already held still
              wait for you.
            </Decision>
            <Decision value="deny" label="Deny" preview={preview.deny}>
              This request is refused, with those that are already held and all later ones.
            </Decision>
          </fieldset>
          {preview.allow.change?.warning !== undefined && (
            <p class="notice warning">If you allow it: {preview.allow.change.warning}</p>
          )}
          <p class="hint">{waits ? "You can withdraw it at any time." : "This request no longer waits."}</p>
        </Modal>
      )}
    </>
  );
}

function coverageOf(action: string): string {
  const records = action.includes(":id") ? "any content and any id" : "any content";
  const hidden = action.includes("=*") ? " A * stands for this request’s own value." : "";
  return `It covers this action with ${records}. Another method, path or operation is another action.${hidden}`;
}

interface DecisionProps {
  readonly value: string;
  readonly label: string;
  readonly preview: GrantPreview;
  readonly children: string;
}

function Decision({ value, label, preview: { whyNot }, children }: DecisionProps): VNode {
  return (
    <Choice
      name="decision"
      value={value}
      title={whyNot === undefined ? label : `${label} is not possible`}
      required
      disabled={whyNot !== undefined}
    >
      {whyNot ?? children}
    </Choice>
  );
}
