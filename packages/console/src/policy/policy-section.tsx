import type { Edition, PolicyStatus } from "@laneproof/core";
import type { VNode } from "preact";
import { useAnswer } from "../host/api.ts";
import { whyReadOnly } from "../host/caller.ts";
import type { HostView } from "../host/host-view.ts";
import { address } from "../state/address.ts";
import { Cell, useCell } from "../state/cell.ts";
import { AdminPage } from "./admin-page.tsx";
import { BaselineCard, InspectionCard } from "./editor/cards.tsx";
import { Grants, People } from "./editor/lists.tsx";
import { PartView } from "./editor/part.tsx";
import { Reopen } from "./editor/reopen.tsx";
import { SaveBar } from "./editor/save-bar.tsx";
import { Summary } from "./editor/summary.tsx";
import { NOTHING, unsavedOf } from "./editor/unsaved.ts";
import { useEditor } from "./editor/use-editor.ts";

/** Whoever may not edit is shown the policy in force, and no edits from a time when they could. */
const noEdits = new Cell(NOTHING);

export function PolicySection({ status }: HostView): VNode | null {
  const edition = useAnswer<Edition>("/v1/policy/versions/current");
  if (edition === undefined) return null;
  return (
    <AdminPage title="Policy" status={status}>
      <PolicyForm edition={edition} status={status} />
    </AdminPage>
  );
}

/** It is no `form` element, so Enter in a field sends nothing. */
function PolicyForm({ edition, status }: { edition: Edition; status: PolicyStatus }): VNode {
  const readOnly = whyReadOnly(status) !== undefined;
  const editor = useEditor(edition, readOnly ? noEdits : unsavedOf(status));
  const { unsaved, form, carried, problems, sourceOf, replace } = editor;
  const { note = "", newActor = "", newPerson = "", begunOn, reopened } = unsaved;
  const { draft } = useCell(address).query;
  return (
    <div class="editor stack">
      {reopened !== undefined && (
        <p class="notice" role="status">
          {carried.size > 0
            ? `Reopened from ${reopened}. Saving makes a new draft.`
            : `Nothing of ${reopened} differs from the version in force.`}
        </p>
      )}
      {carried.size > 0 && begunOn !== edition.revision && (
        <p class="notice" role="status">
          The policy has changed since these edits were begun. They are carried onto version {edition.version}
          .
        </p>
      )}
      <Summary form={form} carried={carried} problems={problems} />
      <fieldset disabled={readOnly}>
        <PartView View={BaselineCard} {...sourceOf("baseline")} />
      </fieldset>
      <Grants editor={editor} readOnly={readOnly} />
      <fieldset class="stack" disabled={readOnly}>
        <People editor={editor} />
        <PartView View={InspectionCard} {...sourceOf("inspection")} />
      </fieldset>
      {!readOnly && (
        <SaveBar
          revision={edition.revision}
          note={note}
          edited={carried.size > 0}
          typed={carried.size > 0 || [note, newActor, newPerson, reopened].some(Boolean)}
          onNote={(text) => editor.type({ note: text })}
          onDiscard={() => replace({ edits: {}, note: "", newActor: "", newPerson: "", reopened: undefined })}
          onSave={editor.save}
        />
      )}
      {draft !== undefined && !readOnly && (
        <Reopen key={draft} id={draft} inHand={carried.size > 0 || note !== ""} onLoad={replace} />
      )}
    </div>
  );
}
