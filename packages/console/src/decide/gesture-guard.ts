/** Longer than a double click, which is at most 500 ms by every desktop's default. */
const SETTLE_MS = 600;
/** A hand at rest, and a line of text that is laid out again, move less than this many pixels. */
const TREMBLE = 5;

interface Point {
  readonly x: number;
  readonly y: number;
}

/** Where a button is on the screen, and how much of that is due to scrolling. */
interface Place extends Point {
  readonly scrolled: Point;
  readonly scrollHeight: number;
  /** It is behind a dialog, or in a tab that is not shown. */
  readonly covered: boolean;
}

interface Guarded {
  place: Place;
  /** When it appeared, was uncovered, moved or was pressed. */
  since: number;
  /** Where the mouse was resting when the button came under it. */
  cameUnder: Point | undefined;
  timer?: number;
  readonly setSettled: (settled: boolean) => void;
}

/** `repeat` is the rest of a gesture that has been dealt with. `unread` may have been meant for something else. */
export type Verdict = "decides" | "repeat" | "unread";

const guarded = new Map<HTMLElement, Guarded>();
const dialogs = document.getElementsByTagName("dialog");
let mouse: Point | undefined;
/** The key or button that is down. */
let gesture: { readonly began: number; spent: boolean } | undefined;

/** Follows a button that decides something, until the returned function is called. */
export function guard(button: HTMLElement, setSettled: Guarded["setSettled"]): () => void {
  const one: Guarded = { place: placeOf(button), since: 0, cameUnder: mouseOn(button), setSettled };
  guarded.set(button, one);
  unsettle(one);
  return () => {
    clearTimeout(one.timer);
    guarded.delete(button);
  };
}

/**
 * A press decides only if the button stood still for a while before the press began, and the mouse came to the button
 * and not the button to the mouse. One key or button, however long it is held, decides once.
 */
export function judge(button: HTMLElement, { detail: clicks }: MouseEvent): Verdict {
  const one = guarded.get(button);
  if (one === undefined || clicks > 1 || gesture?.spent) return "repeat";
  measure(button, one);
  const settled = (gesture?.began ?? performance.now()) - one.since >= SETTLE_MS;
  const aimed = clicks === 0 || one.cameUnder === undefined;
  if (gesture) gesture.spent = true;
  one.cameUnder = undefined;
  unsettle(one);
  return settled && aimed ? "decides" : "unread";
}

function unsettle(one: Guarded): void {
  one.since = performance.now();
  one.setSettled(false);
  clearTimeout(one.timer);
  // A timer may fire a little early by this clock.
  one.timer = window.setTimeout(() => one.setSettled(true), SETTLE_MS + 5);
}

function measure(button: HTMLElement, one: Guarded): void {
  const [before, now] = [one.place, placeOf(button)];
  one.place = now;
  if (!hasCome(before, now)) return;
  one.cameUnder = mouseOn(button);
  unsettle(one);
}

function hasCome(before: Place, now: Place): boolean {
  if (before.covered && !now.covered) return true;
  if (near(before, now)) return false;
  // A page that has become shorter scrolls by itself. Any other scrolling is the person's own.
  return !near(unscrolled(before), unscrolled(now)) || now.scrollHeight < before.scrollHeight;
}

function measureAll(): void {
  for (const [button, one] of guarded) measure(button, one);
}

function placeOf(button: HTMLElement): Place {
  const { x, y } = button.getBoundingClientRect();
  const scrolled = { x: 0, y: 0 };
  let scrollHeight = 0;
  for (let parent = button.parentElement; parent; parent = parent.parentElement) {
    scrolled.x += parent.scrollLeft;
    scrolled.y += parent.scrollTop;
    scrollHeight += parent.scrollHeight;
  }
  const covered = document.hidden || [...dialogs].some((one) => one.open && !one.contains(button));
  return { x, y, scrolled, scrollHeight, covered };
}

function unscrolled({ x, y, scrolled }: Place): Point {
  return { x: x + scrolled.x, y: y + scrolled.y };
}

function near(a: Point, b: Point): boolean {
  return Math.hypot(a.x - b.x, a.y - b.y) < TREMBLE;
}

function mouseOn(button: HTMLElement): Point | undefined {
  const { left, right, top, bottom } = button.getBoundingClientRect();
  return mouse && mouse.x >= left && mouse.x <= right && mouse.y >= top && mouse.y <= bottom
    ? mouse
    : undefined;
}

function followMouse({ pointerType, clientX: x, clientY: y }: PointerEvent): void {
  mouse = pointerType === "touch" ? undefined : { x, y };
  for (const one of guarded.values())
    if (one.cameUnder && !(mouse && near(one.cameUnder, mouse))) one.cameUnder = undefined;
}

function beginGesture(event: PointerEvent | KeyboardEvent): void {
  if (event instanceof PointerEvent) followMouse(event);
  // A key that repeats went down earlier, perhaps in a lane's page or in another window.
  gesture = { began: performance.now(), spent: event instanceof KeyboardEvent && event.repeat };
}

function endGesture(): void {
  const ended = gesture;
  // The click comes after the release.
  setTimeout(() => gesture === ended && (gesture = undefined));
}

addEventListener("pointermove", followMouse, true);
for (const type of ["pointerdown", "keydown"] as const) addEventListener(type, beginGesture, true);
for (const type of ["pointerup", "pointercancel", "keyup"]) addEventListener(type, endGesture, true);
// A key that takes the person to another window is released there.
addEventListener("blur", endGesture);
for (const type of ["scroll", "resize", "load", "visibilitychange"]) addEventListener(type, measureAll, true);
new MutationObserver(measureAll).observe(document.body, {
  subtree: true,
  childList: true,
  characterData: true,
  attributeFilter: ["class", "style", "open", "hidden"],
});
