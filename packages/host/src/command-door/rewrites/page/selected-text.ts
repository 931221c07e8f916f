/// <reference lib="dom" />

/** Runs in a page. The text that Copy would take: as there, nothing from a password field. */
export function selectedText(): string {
  let owner = document;
  let focused = owner.activeElement;
  for (;;) {
    const inner = focused?.shadowRoot ?? (focused as HTMLIFrameElement | null)?.contentDocument;
    if (!inner?.activeElement) break;
    focused = inner.activeElement;
    owner = focused.ownerDocument;
  }
  const field = focused as HTMLInputElement | null;
  if (field?.type === "password") return "";
  if (typeof field?.selectionStart === "number")
    return field.value.slice(field.selectionStart, field.selectionEnd ?? undefined);
  return owner.getSelection()?.toString() ?? "";
}
