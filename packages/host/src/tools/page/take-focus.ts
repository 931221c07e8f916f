/// <reference lib="dom" />

/** Gives the focus to an element, or to the field inside it, as a code editor has one. It answers as Playwright's scripts do. */
export function takeFocus(element: HTMLElement): "done" | "error:unfocusable" {
  const root = element.getRootNode() as Document | ShadowRoot;
  const fields = "textarea, input, select, [contenteditable]";
  const labelled = element instanceof HTMLLabelElement && element.control ? [element.control] : [];
  const before = root.activeElement;
  const inner = element === document.body ? [] : element.querySelectorAll<HTMLElement>(fields);
  const inside = before instanceof HTMLElement && element.contains(before) ? [before] : [];
  for (const one of [...inside, ...labelled, element, ...inner]) {
    one.focus();
    if (root.activeElement !== one) continue;
    // A field that gets the focus from a script has its caret at the start.
    if (one !== before && (one.isContentEditable || one.matches("input, textarea")))
      getSelection()?.modify("move", "forward", "documentboundary");
    return "done";
  }
  return element === document.body || element === document.documentElement ? "done" : "error:unfocusable";
}
