/** Moves the focus to a control once the change in hand is drawn, and brings it clear of the bar below. */
export function focusSoon(id: string): void {
  // Preact draws in a microtask that the change has queued before this one.
  queueMicrotask(() => {
    const control = document.getElementById(id);
    control?.focus({ preventScroll: true });
    control?.scrollIntoView({ block: "nearest" });
  });
}
