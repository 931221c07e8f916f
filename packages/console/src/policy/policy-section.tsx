import type { Edition, PolicyStatus } from "@laneproof/core";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { describedBy, Field, Remarks } from "../components/field.tsx";
import { useAnswer } from "../host/api.ts";
import { whyReadOnly } from "../host/caller.ts";
import type { HostView } from "../host/host-view.ts";
import { address, filterBy } from "../state/address.ts";
import { Cell, useCell } from "../state/cell.ts";
import { AdminPage } from "./admin-page.tsx";
import { Adder, BaselineCard, GrantCard, InspectionCard, PersonRow } from "./editor/cards.tsx";
import { focusSoon } from "./editor/focus.ts";
import { partsOf } from "./editor/form.ts";
import { idOf, PartView } from "./editor/part.tsx";
import { Reopen } from "./editor/reopen.tsx";
import { SaveBar } from "./editor/save-bar.tsx";
import { Summary } from "./editor/summary.tsx";
import type { Texts } from "./editor/texts.ts";
import { NOTHING, unsavedOf, update } from "./editor/unsaved.ts";
import { type Editor, useEditor } from "./editor/use-editor.ts";

/** Past this many grants, they can be searched, and the browser lays out only those in view. */
const MANY = 10;
const PEOPLE = idOf("people", "");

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
  const cell = readOnly ? noEdits : unsavedOf(status);
  const editor = useEditor(edition, cell);
  const { unsaved, form, carried, problems, sourceOf, replace } = editor;
  const { note = "", newActor = "", newPerson = "", begunOn, reopened } = unsaved;
  const { draft, show, actor: sought = "" } = useCell(address).query;
  useEffect(() => void (show === "people" && focusSoon(PEOPLE)), [show]);

  const ids = (kind: string): string[] => [...form.keys()].filter((id) => id.startsWith(kind));
  const grants = ids("grant:");
  const found = grants.filter(
    (id) =>
      id.includes(sought.trim().toLowerCase(), "grant:".length) ||
      carried.has(id) ||
      problems.some(({ part }) => part === id),
  );
  const aboutPeople = problems.filter(({ part }) => part === "people").map(({ message }) => message);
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
      {(grants.length > MANY || sought !== "") && (
        <Field
          label="Find an actor"
          value={sought}
          onInput={(actor) => filterBy({ actor })}
          hint={`${found.length} of ${grants.length} grants are shown. Those that you have edited always are.`}
        />
      )}
      <fieldset class="stack" disabled={readOnly}>
        <div class="stack grants" data-many={grants.length > MANY}>
          {found.map((id) => (
            <PartView key={id} View={GrantCard} {...sourceOf(id)} />
          ))}
        </div>
        <Adder
          label="New actor"
          button="Add a grant"
          value={newActor}
          onInput={(text) => update(cell, { newActor: text })}
          onAdd={(actor) => {
            if (partsOf(form, "grant").some(([, one]) => one.actor?.trim() === actor))
              return `${actor} already has a grant. Edit that one, or choose another name.`;
            update(cell, { newActor: "" });
            return void focusSoon(idOf(add(editor, `grant:${actor}`, { actor }), "allow"));
          }}
        />
        <section
          id={PEOPLE}
          class="card"
          aria-label="People"
          tabIndex={-1}
          aria-describedby={describedBy(PEOPLE, aboutPeople)["aria-describedby"]}
        >
          <header>
            <h2>People</h2>
            <span class="hint">You and a person whom you add cannot approve each other's drafts.</span>
          </header>
          <Remarks id={PEOPLE} problems={aboutPeople} />
          <ul>
            {ids("person:").map((id) => (
              <PartView key={id} View={PersonRow} {...sourceOf(id)} />
            ))}
          </ul>
          <Adder
            label="New person"
            button="Add a person"
            value={newPerson}
            onInput={(text) => update(cell, { newPerson: text })}
            onAdd={(name) => {
              if (partsOf(form, "person").some(([, one]) => one.name?.trim() === name))
                return `Somebody is already called ${name}. Change their roles, or choose another name.`;
              update(cell, { newPerson: "" });
              return void focusSoon(idOf(add(editor, `person:${name}`, { name }), "roles"));
            }}
          />
        </section>
        <PartView View={InspectionCard} {...sourceOf("inspection")} />
      </fieldset>
      {!readOnly && (
        <SaveBar
          revision={edition.revision}
          note={note}
          edited={carried.size > 0}
          typed={carried.size > 0 || [note, newActor, newPerson, reopened].some(Boolean)}
          onNote={(text) => update(cell, { note: text })}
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

/** Adds a part, and gives its id. A part that was renamed or removed may still have the one that is wanted. */
function add({ form, sourceOf }: Editor, wanted: string, is: Texts): string {
  let id = wanted;
  while (form.has(id)) id += ":";
  sourceOf(id).onEdit(id, () => ({ is }));
  return id;
}
