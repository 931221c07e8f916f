import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Modal } from "../../components/modal.tsx";
import { Decide } from "../../decide/decide.tsx";

interface SaveBarProps {
  readonly revision: number;
  readonly note: string;
  readonly edited: boolean;
  /** Whether anything at all is typed. */
  readonly typed: boolean;
  readonly onNote: (note: string) => void;
  readonly onDiscard: () => void;
  readonly onSave: () => Promise<void>;
}

export function SaveBar({ revision, note, edited, typed, onNote, onDiscard, onSave }: SaveBarProps): VNode {
  const [asking, setAsking] = useState(false);
  return (
    <div class="card save" tabIndex={-1}>
      <input
        aria-label="Note"
        placeholder="Why, for the reviewer"
        maxLength={500}
        value={note}
        onInput={({ currentTarget }) => onNote(currentTarget.value)}
      />
      <button type="button" disabled={!typed} onClick={() => setAsking(true)}>
        Discard
      </button>
      <Decide subject={`save on ${revision}`} class="primary" disabled={!edited} onDecide={onSave}>
        Save as a draft
      </Decide>
      {asking && (
        <Modal
          title="Discard your edits?"
          confirm="Discard my edits"
          onConfirm={() => Promise.resolve(onDiscard())}
          onClose={() => setAsking(false)}
        >
          <p>All that you have typed here is lost, in every tab. The policy in force stays as it is.</p>
        </Modal>
      )}
    </div>
  );
}
