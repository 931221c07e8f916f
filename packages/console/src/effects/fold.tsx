import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";

/** A disclosure whose content is made, and fetched, only while it is open. */
export function Fold({ summary, children }: { summary: string; children: ComponentChildren }): VNode {
  const [open, setOpen] = useState(false);
  return (
    <details class="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && children}
    </details>
  );
}
