import type { Grant, GrantPreview, NamedRefusal, Refusal } from "@laneproof/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Modal } from "../components/modal.tsx";
import { Decide } from "../decide/decide.tsx";
import { act, call } from "../host/api.ts";
import { ChangeDetails } from "./change-details.tsx";
import type { Change } from "./words.ts";

/** A `refused` event of a lane's history, or an effect that the lane refused. */
type RefusalOfRow = Pick<Refusal, "door" | "code" | "subject" | "needs"> | { readonly effect: string };

/** For a refusal's row in an open lane: grants what would lift it, or says why nothing can. */
export function GrantRefusal({ lane, refusal }: { lane: string; refusal: RefusalOfRow }): VNode | null {
  const [{ change, whyNot }, setPreview] = useState<GrantPreview>({});
  const [granted, setGranted] = useState(false);
  const named = nameOf(refusal);
  if (typeof named === "string") return named === "" ? null : <span class="hint">{named}</span>;
  const path = `/v1/lanes/${lane}/grants`;
  const open = (): void => {
    setGranted(false);
    call<GrantPreview>(`${path}/preview?${new URLSearchParams(named)}`).then(setPreview, (error: Error) =>
      setPreview({ whyNot: error.message }),
    );
  };
  return (
    <span class="grant-refusal">
      <button onClick={open}>Grant…</button>
      <span class="hint" role="status">
        {granted ? "Granted." : whyNot}
      </span>
      {change && (
        <GrantDialog
          change={change}
          grant={(granting) => call(path, { ...named, ...granting }).then(() => setGranted(true))}
          onClose={() => setPreview({})}
        />
      )}
    </span>
  );
}

/** For the row of a request that waits. */
export function DecideRequest({ grant }: { grant: Grant }): VNode {
  const [open, setOpen] = useState(false);
  const path = `/v1/grants/${grant.id}`;
  return (
    <span class="grant-refusal">
      <button onClick={() => setOpen(true)}>Grant…</button>
      <Decide subject={`${grant.id} Decline`} onDecide={() => act(`${path}/decline`)}>
        Decline
      </Decide>
      {open && (
        <GrantDialog
          change={grant}
          reason={grant.reason}
          grant={(granting) => call(`${path}/grant`, granting)}
          onClose={() => setOpen(false)}
        />
      )}
    </span>
  );
}

interface GrantDialogProps {
  readonly change: Change;
  readonly reason?: string | undefined;
  readonly grant: (granting: { effects: "approve" | "allow" }) => Promise<unknown>;
  readonly onClose: () => void;
}

function GrantDialog({ change, reason, grant, onClose }: GrantDialogProps): VNode {
  return (
    <Modal
      title="Grant this to the lane’s agent?"
      confirm="Grant"
      onConfirm={(form) => grant({ effects: change.rule && !form.has("hold") ? "allow" : "approve" })}
      onClose={onClose}
    >
      <ChangeDetails change={change} reason={reason} />
      {change.rule && (
        <label class="grant-option">
          <input type="checkbox" name="hold" defaultChecked />
          Hold each one for approval
        </label>
      )}
      <p class="hint">
        It sends nothing by itself: the agent is told, and can try again. It is for this lane only, and you
        can withdraw it.
      </p>
    </Modal>
  );
}

/** How the API names a refusal, or else why no grant lifts it. A failure that is no refusal needs no word. */
function nameOf(refusal: RefusalOfRow): NamedRefusal | string {
  if ("effect" in refusal) return { effect: refusal.effect };
  const { door, code, subject, needs } = refusal;
  if (door === "network" && (needs === "allow" || needs === "resources"))
    return { origin: subject, access: needs === "allow" ? "visit" : "resources" };
  if (needs === "effects") return "To grant one of these changes, use that request’s own row.";
  if (needs !== undefined) return `No grant lifts this. A lane must declare “${needs}” when it opens.`;
  if (door === "network" && (code === "ORIGIN_DENIED" || code === "EFFECT_DENIED"))
    return "No grant lifts this: a grant passes no denial and no policy.";
  return "";
}
