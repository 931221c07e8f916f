import type { Protocol } from "devtools-protocol";

export type ClipboardAction = "copy" | "cut" | "paste";

/** A key event's arguments, once their types are checked. */
export type KeyEvent = Partial<Protocol.Input.DispatchKeyEventRequest>;

/** Blink finds a shortcut by `modifiers << 16 | keyCode`, so any larger code could carry modifiers of its own. */
export const MOST_KEY_CODE = 255;

const [ALT, CONTROL, META] = [1, 2, 4];
export const SHIFT = 8;
const [INSERT, DELETE] = [45, 46];
const LETTERS: Readonly<Record<number, ClipboardAction>> = { 67: "copy", 86: "paste", 88: "cut" };

/** What Blink would do to the browser's clipboard, which all lanes and the person share, when this key goes down. */
export function clipboardAction({
  key,
  windowsVirtualKeyCode: code,
  modifiers,
  commands,
}: KeyEvent): ClipboardAction | undefined {
  const named = [...(commands ?? []), key ?? ""].map((name) => /^(copy|cut|paste)/i.exec(name)?.[1]);
  const action = named.find((name) => name !== undefined);
  if (action !== undefined) return action.toLowerCase() as ClipboardAction;

  const held = (modifier: number): boolean => ((modifiers ?? 0) & modifier) !== 0;
  if (code === INSERT) return held(SHIFT) ? "paste" : held(CONTROL) ? "copy" : undefined;
  if (code === DELETE) return held(SHIFT) && !held(CONTROL) ? "cut" : undefined;
  return isShortcut(modifiers ?? 0) ? LETTERS[code ?? 0] : undefined;
}

/** Control with Alt is AltGr, which types a character. */
export function isShortcut(modifiers: number): boolean {
  return (modifiers & META) !== 0 || (modifiers & (CONTROL | ALT)) === CONTROL;
}
