import type { PolicyStatus } from "@laneproof/core";
import { problem } from "../../host/api.ts";
import { type Cell, storedCell } from "../../state/cell.ts";
import type { Edits } from "./carry.ts";

/** All that a person has typed into the editor, and not saved as a draft. */
export interface Unsaved {
  readonly edits: Edits;
  /** The revision on which the edits were begun. */
  readonly begunOn?: number | undefined;
  /** The draft from which they were taken. */
  readonly reopened?: string | undefined;
  readonly note?: string | undefined;
  readonly newActor?: string;
  readonly newPerson?: string;
}

export const NOTHING: Unsaved = { edits: {} };

const cells = new Map<string, Cell<Unsaved>>();

/** It belongs to one person and one policy, which its key names, and outlasts their session. */
export function unsavedOf({ caller, policy }: PolicyStatus): Cell<Unsaved> {
  const name = `policy-edits.${policy?.publicKey.replaceAll(/-+[A-Z ]+-+|\s/g, "")}.${caller.name}`;
  const cell = cells.get(name) ?? storedCell(localStorage, name, NOTHING);
  cells.set(name, cell);
  return cell;
}

export function update(cell: Cell<Unsaved>, change: Partial<Unsaved>): void {
  try {
    cell.set({ ...cell.value, ...change });
  } catch {
    problem.set(
      "This browser has no room to keep your edits, so a reload would lose them. Save them as a draft.",
    );
  }
}
