import type { Effect, LaneOverview } from "@laneproof/core";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Modal } from "../components/modal.tsx";
import { EffectLine } from "../effects/effect-line.tsx";
import { act } from "../host/api.ts";
import { keys } from "../host/connection.ts";
import { select, showPage } from "../state/selection.ts";

const MOST_KEYS = 100;

interface DialogProps {
  readonly lane: LaneOverview;
  readonly open: readonly Effect[];
  readonly onClose: () => void;
}

export function TakeoverDialog({ lane, open, onClose }: DialogProps): VNode {
  // The person decides on what they saw. If the lane changes hands meanwhile, the host refuses.
  const [{ id, epoch, humanRequest }] = useState(lane);
  const confirm = async (form: FormData): Promise<void> => {
    const admit = [(form.get("admit") as string).trim()].filter(Boolean);
    const body = { epoch, pages: form.get("pages"), admit };
    const taken = await act<{ epoch: number; key: string }>(`/v1/lanes/${id}/takeover`, body);
    if (taken === undefined) return;
    const others = Object.entries(keys.value).slice(-MOST_KEYS);
    keys.set({ ...Object.fromEntries(others), [id]: { epoch: taken.epoch, key: taken.key } });
    if (humanRequest?.pageId === undefined) select({ collapsed: false });
    else showPage(id, humanRequest.pageId);
  };
  return (
    <Modal title="Take over this lane" confirm="Take over" onConfirm={confirm} onClose={onClose}>
      <Pending open={open} />
      <fieldset>
        <legend>Its pages</legend>
        <Choice value="reload" title="Load them afresh" checked>
          Nothing that the agent planted runs. Choose this to sign in. Unsaved form contents are lost.
        </Choice>
        <Choice value="keep" title="Keep them as they are">
          Forms stay filled in. The agent’s scripts may hear what you type, so each effect waits for approval.
        </Choice>
      </fieldset>
      <label class="field">
        Sign-in origins to admit until you hand back (optional)
        <input name="admit" placeholder="https://login.example" spellcheck={false} autocomplete="off" />
      </label>
    </Modal>
  );
}

export function HandBackDialog({ lane, open, onClose }: DialogProps): VNode {
  const [{ id, epoch, takeover }] = useState(lane);
  const confirm = (form: FormData): Promise<unknown> =>
    act(`/v1/lanes/${id}/hand-back`, { epoch, pages: form.get("pages") });
  return (
    <Modal title={`Hand back to ${takeover?.from}`} confirm="Hand back" onConfirm={confirm} onClose={onClose}>
      <Pending open={open} />
      <fieldset>
        <legend>Its pages</legend>
        <Choice value="keep" title="Keep them as they are" checked>
          The agent carries on from here, and can read whatever the pages hold.
        </Choice>
        <Choice value="reload" title="Load them afresh">
          Choose this if a password or a code is still in a page. You stay signed in.
        </Choice>
      </fieldset>
    </Modal>
  );
}

function Pending({ open }: { open: readonly Effect[] }): VNode {
  if (open.length === 0) return <p class="hint">No effect is pending.</p>;
  return (
    <section class="pending" aria-label="Pending effects">
      <p>
        <strong>Pending effects.</strong> Those that are held will be dropped. Those that have left cannot be
        called back, so do not repeat them.
      </p>
      <ul>
        {open.map((effect) => (
          <li key={effect.id}>
            <EffectLine effect={effect} />
          </li>
        ))}
      </ul>
    </section>
  );
}

function Choice(props: { value: string; title: string; checked?: true; children: ComponentChildren }): VNode {
  return (
    <label class="choice">
      <input type="radio" name="pages" value={props.value} defaultChecked={props.checked} />
      <span>
        <strong>{props.title}</strong>
        <span class="hint">{props.children}</span>
      </span>
    </label>
  );
}
