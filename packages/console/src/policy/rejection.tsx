import type { VNode } from "preact";
import { Field } from "../components/field.tsx";
import { Modal } from "../components/modal.tsx";
import { call } from "../host/api.ts";
import { storedCell, useCell } from "../state/cell.ts";

const MOST_REASONS_KEPT = 20;

/** The draft that this tab is asking a reason for. */
export const rejecting = storedCell<{ id: string; author: string; by?: string } | null>(
  sessionStorage,
  "rejecting",
  null,
);

/** Reasons that were typed and not sent, by person and draft. They outlast a reload, and signing in again. */
const reasons = storedCell<Record<string, string>>(localStorage, "reasons", {});

export function Rejection({ person }: { person: string }): VNode | null {
  const draft = useCell(rejecting);
  const typed = useCell(reasons);
  if (draft?.by !== person) return null;
  const key = `${person} ${draft.id}`;
  const reason = typed[key] ?? "";
  const keep = (text: string): void => {
    const others = Object.entries(reasons.value).filter(([one]) => one !== key);
    reasons.set({ ...Object.fromEntries(others.slice(-MOST_REASONS_KEPT)), ...(text && { [key]: text }) });
  };
  const reject = async (): Promise<void> => {
    await call(`/v1/policy/drafts/${draft.id}/reject`, { reason });
    keep("");
  };
  const own = draft.author === person;
  return (
    <Modal
      key={key}
      title={own ? `Withdraw your ${draft.id}?` : `Reject ${draft.id} by ${draft.author}?`}
      confirm={own ? "Withdraw" : "Reject"}
      onConfirm={reject}
      onClose={() => rejecting.set(null)}
    >
      <Field
        label="Reason"
        multiline
        maxLength={500}
        value={reason}
        onInput={keep}
        hint={`${own ? "It goes" : `It goes to ${draft.author}, and`} into the audit log. The draft can be reopened later.`}
      />
    </Modal>
  );
}
