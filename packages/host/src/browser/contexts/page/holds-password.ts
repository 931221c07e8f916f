/// <reference lib="dom" />

/** Runs in an isolated world of a frame. A "show password" button changes a field's type, and leaves its `autocomplete`. */
export function holdsPassword(): boolean {
  const roots: ParentNode[] = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) roots.push(element.shadowRoot);
      if (!(element instanceof HTMLInputElement) || element.value === "") continue;
      const hint = element.getAttribute("autocomplete") ?? "";
      if (element.type === "password" || /-password\b|one-time-code/i.test(hint)) return true;
    }
  }
  return false;
}
