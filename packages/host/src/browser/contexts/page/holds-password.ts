/// <reference lib="dom" />

/** Runs in an isolated world of a frame. A "show password" button changes a field's type, and leaves its `autocomplete`. */
export function holdsPassword(clear: boolean): boolean {
  const roots: ParentNode[] = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) roots.push(element.shadowRoot);
      if (!(element instanceof HTMLInputElement) || element.value === "") continue;
      const hint = element.getAttribute("autocomplete") ?? "";
      if (element.type !== "password" && !/-password\b|one-time-code/i.test(hint)) continue;
      if (!clear) return true;
      element.value = element.defaultValue = "";
      // So that a page which keeps a copy of the field drops it too.
      element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    }
  }
  return false;
}
