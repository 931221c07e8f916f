/// <reference lib="dom" />

/**
 * Runs in a page. The text that Copy would take: as there, nothing from a password field. If the focus is in a
 * frame of another origin, it gives that frame's element.
 */
export function selection(): string | Element {
  let owner = document;
  let focused = owner.activeElement;
  for (;;) {
    const inner = focused?.shadowRoot ?? (focused as HTMLIFrameElement | null)?.contentDocument;
    if (!inner?.activeElement) break;
    focused = inner.activeElement;
    owner = focused.ownerDocument;
  }
  if (focused && (focused as HTMLIFrameElement).contentDocument === null) return focused;
  const field = focused as HTMLInputElement | null;
  if (field?.type === "password") return "";
  if (typeof field?.selectionStart === "number")
    return field.value.slice(field.selectionStart, field.selectionEnd ?? undefined);
  return owner.getSelection()?.toString() ?? "";
}
