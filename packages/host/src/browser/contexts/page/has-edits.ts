/// <reference lib="dom" />

/** Runs in an isolated world of a frame. Whether loading the frame again would lose something that was entered. */
export function hasEdits(): boolean {
  // React keeps a field's default equal to its value. Typing still shows in the undo stack, and in :user-valid.
  const typed = document.queryCommandEnabled("undo");
  const isEdited = (element: Element): boolean => {
    if (element instanceof HTMLSelectElement) {
      const options = [...element.options];
      if (element.multiple || element.size > 1)
        return options.some((one) => one.selected !== one.defaultSelected);
      const first = options.findLast((one) => one.defaultSelected) ?? options.find((one) => !one.disabled);
      return element.selectedIndex >= 0 && options[element.selectedIndex] !== first;
    }
    if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
      if (element.readOnly || /^(hidden|button|submit|reset|image)$/.test(element.type)) return false;
      if (element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type))
        return element.checked !== element.defaultChecked;
      const touched = element.matches(":user-valid, :user-invalid");
      // These have a value that their markup need not give.
      if (/^(range|color)$/.test(element.type)) return touched;
      if (element.type === "file") return element.value !== "";
      const changed = element.value !== element.defaultValue || (element.value !== "" && (typed || touched));
      return changed && (touched || typed || element.checkVisibility());
    }
    return typed && element instanceof HTMLElement && element.isContentEditable && element.textContent !== "";
  };
  const roots: ParentNode[] = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) roots.push(element.shadowRoot);
      if (isEdited(element)) return true;
    }
  }
  return false;
}
