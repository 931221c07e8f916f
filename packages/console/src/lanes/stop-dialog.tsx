import type { Effect, LaneOverview } from "@laneproof/core";
import type { VNode } from "preact";
import { Modal } from "../components/modal.tsx";
import { EffectItems } from "../effects/effect-line.tsx";
import { call, problem } from "../host/api.ts";
import type { Control } from "./control.ts";

interface StopDialogProps {
  readonly lane: LaneOverview;
  readonly control: Control;
  readonly open: readonly Effect[];
  readonly onClose: () => void;
}

export function StopDialog({ lane, control, open, onClose }: StopDialogProps): VNode {
  const { id, name, pages, slot, takeover, grants } = lane;
  // The dialog goes as soon as the lane has ended, which may be before its record has failed to be written.
  const stop = (): Promise<unknown> =>
    call(`/v1/lanes/${id}/stop`, {}).catch((error: Error) => problem.set(error.message));
  const held = open.filter(({ state }) => state === "held");
  const sent = open.filter(({ state }) => state !== "held");
  return (
    <Modal title="Stop this lane?" confirm="Stop lane" onConfirm={stop} onClose={onClose}>
      <p class="stopped-lane">
        <strong>
          <bdi>{name}</bdi>
        </strong>{" "}
        ends for good, and its agent is told not to carry on.
        {takeover && control !== "you" && " A person has taken it over, and loses it too."}
      </p>
      <ul class="losses">
        <li>{pages === 1 ? "Its page closes" : `Its ${pages} pages close`}, and unsaved forms are lost.</li>
        <li>
          {slot === undefined ? (
            "Its cookies and sign-ins are deleted."
          ) : (
            <>
              Its sign-ins stay in the slot <bdi>{slot}</bdi>.
            </>
          )}
        </li>
        {grants.length > 0 && <li>Its grants and requests for permission end.</li>}
        <li>Its timeline, its record and its finished downloads are kept.</li>
      </ul>
      {/* Its height is fixed, because the agent works on while this is read. */}
      <section class="stop-pending" aria-label="Pending effects" tabIndex={0}>
        {open.length === 0 && <p class="hint">No effect is pending.</p>}
        <Effects effects={held} fate="Held, and will never be sent" />
        <Effects effects={sent} fate="Already sent, and cannot be called back" />
      </section>
    </Modal>
  );
}

function Effects({ effects, fate }: { effects: readonly Effect[]; fate: string }): VNode | null {
  if (effects.length === 0) return null;
  return (
    <>
      <strong>
        {fate}: {effects.length}
      </strong>
      <ul>
        <EffectItems effects={effects} />
      </ul>
    </>
  );
}
