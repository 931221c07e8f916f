import type { Frame, Gesture } from "@laneproof/core";

const LINE_PIXELS = 40;
const PIECE_CHARACTERS = /.{1,20000}/gsu;

/** The key code of a key that an input method is handling. Its text comes as input. */
const COMPOSING = 229;

type Perform = (gesture: Gesture) => void;
type Handlers = Record<string, (event: never) => void>;

/** For the picture of a page. It may be shown at any scale, so each point is turned into the page's own pixels. */
export function pointerHandlers(frame: Frame, perform: Perform, takeKeys: () => void): Handlers {
  const point = (event: MouseEvent): { x: number; y: number; modifiers: number } => {
    const box = (event.currentTarget as HTMLElement).getBoundingClientRect();
    return {
      x: ((event.clientX - box.left) / box.width) * frame.width,
      y: ((event.clientY - box.top) / box.height) * frame.height,
      modifiers: modifiersOf(event),
    };
  };
  const click =
    (kind: "press" | "release") =>
    (event: MouseEvent): void => {
      event.preventDefault();
      takeKeys();
      const button = (["left", undefined, "right"] as const)[event.button];
      if (button) perform({ kind, ...point(event), button, clicks: Math.min(3, event.detail || 1) });
    };
  return {
    // A drag that ends outside the picture must still release the button.
    onPointerDown: (event: PointerEvent) =>
      (event.currentTarget as HTMLElement).setPointerCapture(event.pointerId),
    onMouseDown: click("press"),
    onMouseUp: click("release"),
    onMouseMove: (event: MouseEvent) =>
      perform({ kind: "move", ...point(event), button: event.buttons & 1 ? "left" : "none", clicks: 0 }),
    onContextMenu: (event: Event) => event.preventDefault(),
    onWheel: (event: WheelEvent) => {
      event.preventDefault();
      const scale = [1, LINE_PIXELS, frame.height][event.deltaMode] ?? 1;
      perform({ kind: "wheel", ...point(event), deltaX: event.deltaX * scale, deltaY: event.deltaY * scale });
    },
  };
}

/** For an unseen text field, because only a field is given pasted text and an input method's. It keeps none. */
export function keyHandlers(perform: Perform, leave: () => void): Handlers {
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
      event.preventDefault();
      if (event.key === "F6") return leave();
      const keyCode = event.keyCode <= 255 ? event.keyCode : 0;
      perform({ kind, key: event.key, code: event.code, keyCode, modifiers: modifiersOf(event) });
    };
  return {
    onKeyDown: key("key-down"),
    onKeyUp: key("key-up"),
    onInput: (event: InputEvent) => (event.isComposing ? undefined : flush(event)),
    oncompositionend: flush,
  };
}

function pastes({ key, keyCode, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): boolean {
  const isV = String.fromCharCode(keyCode) === "V";
  return (isV && (metaKey || (ctrlKey && !altKey))) || (key === "Insert" && shiftKey);
}

function modifiersOf({ altKey, ctrlKey, metaKey, shiftKey }: MouseEvent | KeyboardEvent): number {
  return Number(altKey) + 2 * Number(ctrlKey) + 4 * Number(metaKey) + 8 * Number(shiftKey);
}
