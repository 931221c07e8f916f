import type { DraftView, Edition, FieldProblem } from "@laneproof/core";
import { useCallback, useEffect, useMemo, useState } from "preact/hooks";
import { call, Refusal } from "../../host/api.ts";
import { go } from "../../state/address.ts";
import { type Cell, useCell } from "../../state/cell.ts";
import { type Carried, carryAll } from "./carry.ts";
import { focusSoon } from "./focus.ts";
import { type Form, formOf, placed, type Problem, proposalOf, textAt } from "./form.ts";
import type { PartSource } from "./part.tsx";
import { inPageOrder, SUMMARY } from "./summary.tsx";
import { type Unsaved, update } from "./unsaved.ts";

const OVERTAKEN =
  "Somebody has just published another version. Your edits are kept: look them over, and save again.";

export interface Editor {
  readonly unsaved: Unsaved;
  /** The version in force, with the edits on it. */
  readonly form: Form;
  readonly carried: ReadonlyMap<string, Carried>;
  /** Those of the last save whose fields have not changed since. */
  readonly problems: readonly Problem[];
  readonly sourceOf: (id: string) => PartSource;
  readonly type: (texts: Pick<Unsaved, "note" | "newActor" | "newPerson">) => void;
  /** Puts other edits in the place of those in hand. */
  readonly replace: (unsaved: Partial<Unsaved>) => void;
  readonly save: () => Promise<void>;
}

export function useEditor(edition: Edition, cell: Cell<Unsaved>): Editor {
  const { revision } = edition;
  const unsaved = useCell(cell);
  const current = useMemo(() => formOf(edition), [revision]);
  const carried = carryAll(unsaved.edits, current);
  const form = new Map([...current, ...[...carried].map(([id, { is }]) => [id, is] as const)]);
  const [refused, setRefused] = useState<{ problems: readonly Problem[]; edits?: string }>({ problems: [] });
  const problems = refused.problems.filter(({ part, field, text }) => {
    const texts = form.get(part);
    // One that has no field of its own lasts until any edit.
    return texts
      ? !texts.removed && textAt(texts, field) === text
      : refused.edits === JSON.stringify([...carried]);
  });

  // Stored, so that an edit which a version has made needless cannot come back with a later one.
  useEffect(() => {
    if (Object.keys(cell.value.edits).length > 0)
      update(cell, { edits: Object.fromEntries(carryAll(cell.value.edits, current)) });
  }, [cell, current]);

  const onEdit = useCallback<PartSource["onEdit"]>(
    (id, change) => {
      const { edits, begunOn } = cell.value;
      const begun = Object.values(edits).some(Boolean);
      update(cell, { edits: { ...edits, [id]: change(edits[id]) }, begunOn: begun ? begunOn : revision });
    },
    [cell, revision],
  );

  const save = async (): Promise<void> => {
    if ([...carried.values()].some(({ clashes }) => clashes.length > 0)) return focusSoon(SUMMARY);
    const sent = cell.value;
    try {
      const proposal = { ...proposalOf(edition, form), revision, note: sent.note?.trim() || undefined };
      const { id } = await call<DraftView>("/v1/policy/drafts", proposal);
      // What was typed while the host answered is in no draft.
      if (JSON.stringify(cell.value.edits) === JSON.stringify(sent.edits))
        update(cell, { edits: {}, note: undefined, reopened: undefined });
      if (document.querySelector(".editor")) go({ section: "reviews", path: [id] });
    } catch (error) {
      setRefused({
        problems: inPageOrder(placed(problemsIn(error as Error), edition, form)),
        edits: JSON.stringify([...carried]),
      });
      focusSoon(SUMMARY);
    }
  };

  return {
    unsaved,
    form,
    carried,
    problems,
    save,
    sourceOf: (id) => ({
      id,
      theirs: current.get(id),
      edit: unsaved.edits[id],
      problems: problems.filter(({ part }) => part === id),
      onEdit,
    }),
    type: (texts) => update(cell, texts),
    replace: (next) => {
      setRefused({ problems: [] });
      update(cell, next);
    },
  };
}

function problemsIn(error: Error): readonly FieldProblem[] {
  const { code, details } = error instanceof Refusal ? error : { code: "", details: undefined };
  const problems = (details?.problems ?? []) as readonly FieldProblem[];
  return problems.length > 0
    ? problems
    : [{ path: [], message: code === "STALE_REVISION" ? OVERTAKEN : error.message }];
}
