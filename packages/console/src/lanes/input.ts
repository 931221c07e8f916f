import type { Frame, Gesture } from "@laneproof/core";

const LINE_PIXELS = 40;
const PIECE_CHARACTERS = /.{1,20000}/gsu;

/** A finger that moves further scrolls, and no longer taps. */
const TAP_PIXELS = 8;
const DOUBLE_TAP = { ms: 500, pixels: 30 };

/** The key code of a key that an input method is handling. Its text comes as input. */
const COMPOSING = 229;

/** What a phone's keyboard reports only as an edit. */
const EDITING_KEYS: Readonly<Record<string, readonly [key: string, keyCode: number]>> = {
  deleteContentBackward: ["Backspace", 8],
  deleteContentForward: ["Delete", 46],
  insertLineBreak: ["Enter", 13],
};

export type Perform = (gesture: Gesture) => void;
type Handlers = Record<string, (event: never) => void>;

/** What has gone down on the page. The rest of a gesture that began elsewhere, as on a dialog, is not the page's. */
export class Pressed {
  readonly keys = new Set<string>();
  /** The last press on the picture, and whether its button is still down. */
  mouse: { readonly clicks: number; down: boolean } | undefined;
  finger: { readonly start: PointerEvent; last: PointerEvent; scrolls: boolean } | undefined;
  /** The last press anywhere in the live view. */
  last: PointerEvent | undefined;

  /** Whether a touch is the second half of a double tap on a question, which has gone since. */
  followsAnswer({ target, timeStamp, clientX, clientY }: PointerEvent): boolean {
    const { last } = this;
    if (last === undefined || last.target === target || timeStamp - last.timeStamp > DOUBLE_TAP.ms)
      return false;
    return Math.hypot(clientX - last.clientX, clientY - last.clientY) < DOUBLE_TAP.pixels;
  }

  forget(): void {
    this.keys.clear();
    this.mouse = this.finger = undefined;
  }
}

/** For the picture of a page. It may be shown at any scale, so each point is turned into the page's own pixels. */
export function pointerHandlers(
  frame: Frame,
  perform: Perform,
  pressed: Pressed,
  takeKeys: () => void,
): Handlers {
  const point = (event: MouseEvent, at = event): { x: number; y: number; modifiers: number } => {
    const picture = event.currentTarget as HTMLImageElement;
    const box = picture.getBoundingClientRect();
    return {
      x: ((at.clientX - box.left) / box.width) * (frame.width || picture.naturalWidth),
      y: ((at.clientY - box.top) / box.height) * (frame.height || picture.naturalHeight),
      modifiers: modifiersOf(event),
    };
  };
  const click = (kind: "press" | "release", event: MouseEvent): void => {
    const button = (["left", undefined, "right"] as const)[event.button];
    if (button) perform({ kind, ...point(event), button, clicks: Math.min(3, event.detail || 1) });
  };
  return {
    onPointerDown: (event: PointerEvent) => {
      // A drag that ends outside the picture must still release the button.
      (event.currentTarget as HTMLElement).setPointerCapture(event.pointerId);
      if (event.pointerType === "touch" && !pressed.followsAnswer(event))
        pressed.finger = event.isPrimary ? { start: event, last: event, scrolls: false } : undefined;
    },
    onPointerMove: (event: PointerEvent) => {
      const { finger } = pressed;
      if (event.pointerType !== "touch")
        return perform({
          kind: "move",
          ...point(event),
          button: event.buttons & 1 ? "left" : "none",
          clicks: 0,
        });
      if (finger === undefined) return;
      const { start, last } = finger;
      finger.scrolls ||=
        Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > TAP_PIXELS;
      if (!finger.scrolls) return;
      const [from, to] = [point(event, last), point(event)];
      perform({ kind: "wheel", ...point(event, start), deltaX: from.x - to.x, deltaY: from.y - to.y });
      finger.last = event;
    },
    onPointerUp: (event: PointerEvent) => {
      if (pressed.finger?.scrolls === false) {
        takeKeys();
        perform({ kind: "tap", ...point(event) });
      }
      pressed.finger = undefined;
    },
    // Otherwise the browser follows a tap with a mouse's events.
    ontouchend: (event: TouchEvent) => event.cancelable && event.preventDefault(),
    onMouseDown: (event: MouseEvent) => {
      event.preventDefault();
      takeKeys();
      if (event.detail > (pressed.mouse?.clicks ?? 0) + 1) return;
      pressed.mouse = { clicks: event.detail, down: true };
      click("press", event);
    },
    onMouseUp: (event: MouseEvent) => {
      event.preventDefault();
      if (!pressed.mouse?.down) return;
      pressed.mouse.down = event.buttons !== 0;
      click("release", event);
    },
    onContextMenu: (event: Event) => event.preventDefault(),
    onWheel: (event: WheelEvent) => {
      event.preventDefault();
      const scale = [1, LINE_PIXELS, frame.height][event.deltaMode] ?? 1;
      perform({ kind: "wheel", ...point(event), deltaX: event.deltaX * scale, deltaY: event.deltaY * scale });
    },
  };
}

/** For an unseen text field, because only a field is given pasted text and an input method's. It keeps none. */
export function keyHandlers(perform: Perform, pressed: Pressed): Handlers {
  const insert = (text: string): void =>
    text.match(PIECE_CHARACTERS)?.forEach((piece) => perform({ kind: "text", text: piece }));
  const flush = (event: Event): void => {
    const field = event.currentTarget as HTMLTextAreaElement;
    insert(field.value);
    field.value = "";
  };
  const key =
    (kind: "key-down" | "key-up") =>
    (event: KeyboardEvent): void => {
      if (event.isComposing || event.keyCode === COMPOSING || event.key === "Dead" || pastes(event)) return;
      if (shortcutOf(event)) return;
      event.preventDefault();
      if (kind === "key-down" && !event.repeat) pressed.keys.add(event.code);
      if (!(kind === "key-up" ? pressed.keys.delete(event.code) : pressed.keys.has(event.code))) return;
      const keyCode = event.keyCode <= 255 ? event.keyCode : 0;
      perform({ kind, key: event.key, code: event.code, keyCode, modifiers: modifiersOf(event) });
    };
  return {
    onKeyDown: key("key-down"),
    onKeyUp: key("key-up"),
    onBeforeInput: (event: InputEvent) => {
      const [name, keyCode = 0] = EDITING_KEYS[event.inputType] ?? [];
      if (name === undefined || event.isComposing) return;
      event.preventDefault();
      for (const kind of ["key-down", "key-up"] as const)
        perform({ kind, key: name, code: name, keyCode, modifiers: 0 });
    },
    onInput: (event: InputEvent) => (event.isComposing ? undefined : flush(event)),
    oncompositionend: flush,
  };
}

/** The keys that a browser keeps for itself. `switch` moves between the page and its address. */
export function shortcutOf(event: KeyboardEvent): "reload" | "back" | "forward" | "switch" | undefined {
  const { key, keyCode, altKey, ctrlKey, metaKey } = event;
  const letter = (ctrlKey || metaKey) && !altKey ? String.fromCharCode(keyCode) : "";
  // On a Mac, Option and an arrow move by a word.
  const arrow = altKey && !ctrlKey && !navigator.userAgent.includes("Mac") ? key : "";
  if (key === "F5" || key === "BrowserRefresh" || letter === "R") return "reload";
  if (key === "BrowserBack" || arrow === "ArrowLeft" || (metaKey && key === "[")) return "back";
  if (key === "BrowserForward" || arrow === "ArrowRight" || (metaKey && key === "]")) return "forward";
  return key === "F6" ? "switch" : undefined;
}

function pastes({ key, keyCode, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): boolean {
  const isV = String.fromCharCode(keyCode) === "V";
  return (isV && (metaKey || (ctrlKey && !altKey))) || (key === "Insert" && shiftKey);
}

function modifiersOf({ altKey, ctrlKey, metaKey, shiftKey }: MouseEvent | KeyboardEvent): number {
  return Number(altKey) + 2 * Number(ctrlKey) + 4 * Number(metaKey) + 8 * Number(shiftKey);
}
