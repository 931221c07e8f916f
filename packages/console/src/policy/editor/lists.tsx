import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { describedBy, Field, Remarks } from "../../components/field.tsx";
import { address, filterBy } from "../../state/address.ts";
import { useCell } from "../../state/cell.ts";
import { GrantCard, PersonRow } from "./cards.tsx";
import { focusSoon } from "./focus.ts";
import { partsOf } from "./form.ts";
import { idOf, PartView } from "./part.tsx";
import type { Editor } from "./use-editor.ts";

/** Past this many grants, they can be searched, and the browser lays out only those in view. */
const MANY = 10;

const KINDS = {
  grant: {
    label: "New actor",
    button: "Add a grant",
    typed: "newActor",
    nameField: "actor",
    nextField: "allow",
    taken: "already has a grant. Edit that one, or choose another name.",
  },
  person: {
    label: "New person",
    button: "Add a person",
    typed: "newPerson",
    nameField: "name",
    nextField: "roles",
    taken: "is already here. Change their roles, or choose another name.",
  },
} as const;

export function Grants({ editor, readOnly }: { editor: Editor; readOnly: boolean }): VNode {
  const { form, carried, problems, sourceOf } = editor;
  const { actor: sought = "" } = useCell(address).query;
  const grants = [...form.keys()].filter((id) => id.startsWith("grant:"));
  const found = grants.filter(
    (id) =>
      id.includes(sought.trim().toLowerCase(), "grant:".length) ||
      carried.has(id) ||
      problems.some(({ part }) => part === id),
  );
  return (
    <>
      {(grants.length > MANY || sought !== "") && (
        <Field
          label="Find an actor"
          value={sought}
          onInput={(actor) => filterBy({ actor })}
          hint={
            found.length < grants.length
              ? `${found.length} of ${grants.length} grants, with all that you have edited`
              : `${grants.length} grants`
          }
        />
      )}
      <fieldset class="stack" disabled={readOnly}>
        <div class="stack grants" data-many={grants.length > MANY}>
          {found.map((id) => (
            <PartView key={id} View={GrantCard} {...sourceOf(id)} />
          ))}
        </div>
        <Adder editor={editor} kind="grant" />
      </fieldset>
    </>
  );
}

export function People({ editor }: { editor: Editor }): VNode {
  const id = idOf("people", "");
  const { show } = useCell(address).query;
  useEffect(() => {
    if (show === "people") focusSoon(id);
  }, [show]);
  const people = [...editor.form.keys()].filter((one) => one.startsWith("person:"));
  const problems = editor.problems.filter(({ part }) => part === "people").map(({ message }) => message);
  return (
    <section
      id={id}
      class="card"
      aria-label="People"
      tabIndex={-1}
      aria-describedby={describedBy(id, problems)["aria-describedby"]}
    >
      <header>
        <h2>People</h2>
        <span class="hint">You and a person whom you add cannot approve each other's drafts.</span>
      </header>
      <Remarks id={id} problems={problems} />
      <ul>
        {people.map((one) => (
          <PartView key={one} View={PersonRow} {...editor.sourceOf(one)} />
        ))}
      </ul>
      <Adder editor={editor} kind="person" />
    </section>
  );
}

/** A name's field and its button. Enter does what the button does. */
function Adder({ editor, kind }: { editor: Editor; kind: keyof typeof KINDS }): VNode {
  const { label, button, typed, nameField, nextField, taken } = KINDS[kind];
  const { form, unsaved, sourceOf, type } = editor;
  const value = unsaved[typed] ?? "";
  const name = value.trim();
  const [refused, setRefused] = useState<string>();
  const isTaken = (): boolean => partsOf(form, kind).some(([, texts]) => texts[nameField]?.trim() === name);
  const add = (): void => {
    if (name === "" || isTaken()) return setRefused(value);
    // A part that was renamed or removed keeps its id.
    let id = `${kind}:${name}`;
    while (form.has(id)) id += ":";
    setRefused(undefined);
    type({ [typed]: "" });
    sourceOf(id).onEdit(id, () => ({ is: { [nameField]: name } }));
    focusSoon(idOf(id, nextField));
  };
  const problem = refused === value && (name === "" ? "Type a name first." : isTaken() && `${name} ${taken}`);
  return (
    <div class="adder" aria-live="polite">
      <Field
        label={label}
        placeholder="a name, in small letters"
        value={value}
        onInput={(text) => type({ [typed]: text })}
        onEnter={add}
        problems={problem ? [problem] : []}
      />
      <button type="button" onClick={add}>
        {button}
      </button>
    </div>
  );
}
