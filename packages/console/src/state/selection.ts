import { go } from "./address.ts";
import { storedCell } from "./cell.ts";

/** The console's own state. It is kept for this browser tab alone, and the host knows nothing of it. */
export interface Selection {
  /** The lane that was shown last. */
  readonly laneId?: string;
  /** The selected page of each lane. */
  readonly pageIds: Readonly<Record<string, string>>;
  readonly collapsed: boolean;
}

export const selection = storedCell<Selection>(sessionStorage, "selection", {
  pageIds: {},
  collapsed: false,
});

export function select(change: Partial<Selection>): void {
  selection.set({ ...selection.value, ...change });
}

export function selectPage(laneId: string, pageId: string): void {
  select({ pageIds: { ...selection.value.pageIds, [laneId]: pageId } });
}

export function showPage(laneId: string, pageId: string): void {
  selectPage(laneId, pageId);
  select({ collapsed: false });
  go({ section: "lanes", path: [laneId] });
}
