/**
 * When the control that has the focus is removed, the focus goes to the nearest container with `tabindex="-1"` that is
 * left. A browser would drop it, and it must never pass to another control, where the next key would decide.
 */
export function keepFocus(): void {
  let path: HTMLElement[] = [];
  addEventListener("focusin", (event) => {
    path = event.composedPath().filter((target) => target instanceof HTMLElement);
  });
  new MutationObserver(() => {
    const [focused, ...containers] = path;
    if (!focused || (focused.isConnected && !focused.matches(":disabled"))) return;
    if (document.activeElement !== document.body && document.activeElement !== focused) return;
    containers
      .find((one) => one.isConnected && one.matches('[tabindex="-1"]'))
      ?.focus({ preventScroll: true });
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["disabled"] });
}
