import type { DraftView, Edition } from "@laneproof/core";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Modal } from "../../components/modal.tsx";
import { call, problem } from "../../host/api.ts";
import { filterBy } from "../../state/address.ts";
import { editsBetween } from "./carry.ts";
import { formOf, formOfDraft } from "./form.ts";
import type { Unsaved } from "./unsaved.ts";

interface ReopenProps {
  readonly id: string;
  /** Whether there are edits that the draft would replace. */
  readonly inHand: boolean;
  readonly onLoad: (unsaved: Unsaved) => void;
}

/** Takes an earlier draft's changes into the editor, and then its id out of the address. */
export function Reopen({ id, inHand, onLoad }: ReopenProps): VNode | null {
  const [loaded, setLoaded] = useState<Unsaved>();
  const [asks] = useState({ inHand });
  asks.inHand ||= inHand;
  useEffect(() => {
    let wanted = true;
    unsavedIn(id).then(
      (unsaved) => {
        if (!wanted) return;
        if (asks.inHand) return setLoaded(unsaved);
        onLoad(unsaved);
        forgetDraft();
      },
      (error: Error) => {
        if (!wanted) return;
        problem.set(error.message);
        forgetDraft();
      },
    );
    return () => void (wanted = false);
  }, []);
  if (loaded === undefined) return null;
  return (
    <Modal
      title="Replace your edits?"
      confirm="Replace my edits"
      onConfirm={() => Promise.resolve(onLoad(loaded))}
      onClose={forgetDraft}
    >
      <p>
        You have edits that are not saved. Reopening <code>{id}</code> puts its changes and its note in their
        place.
      </p>
    </Modal>
  );
}

function forgetDraft(): void {
  filterBy({ draft: undefined });
}

async function unsavedIn(id: string): Promise<Unsaved> {
  const draft = await call<DraftView>(`/v1/policy/drafts/${/^[\w-]+$/.test(id) ? id : "none"}`);
  const base = await call<Edition>(`/v1/policy/versions/${draft.revision}`);
  return {
    edits: editsBetween(formOf(base), formOfDraft(base, draft)),
    note: draft.note,
    begunOn: draft.revision,
    reopened: id,
  };
}
