/// <reference lib="dom" />

/** Runs in a page. It follows shadow trees and frames of the same origin down to the element at a point. */
export function clickMiddle(x: number, y: number): void {
  let [root, clientX, clientY]: [DocumentOrShadowRoot, number, number] = [document, x, y];
  let target = root.elementFromPoint(x, y);
  while (target) {
    const inner: DocumentOrShadowRoot | null =
      target.shadowRoot ?? (target as HTMLIFrameElement).contentDocument ?? null;
    if (inner === null || inner === root) break;
    if (inner !== target.shadowRoot) {
      const { left, top } = target.getBoundingClientRect();
      clientX -= left + target.clientLeft;
      clientY -= top + target.clientTop;
    }
    root = inner;
    target = root.elementFromPoint(clientX, clientY);
  }
  const click = { bubbles: true, cancelable: true, composed: true, button: 1, detail: 1, clientX, clientY };
  target?.dispatchEvent(new MouseEvent("mouseup", click));
  if (!target?.dispatchEvent(new PointerEvent("auxclick", click))) return;
  // The browser follows a link only for a real event.
  const link = target.closest<HTMLAnchorElement>("a[href]");
  if (link && /^https?:/.test(link.href)) open(link.href, "_blank", "noopener");
}
