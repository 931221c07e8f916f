import { type Call, list, type Params, type Rewrites, type Ruling } from "../call.ts";
import { selectedText } from "./page/selected-text.ts";

type ClipboardAction = "copy" | "cut" | "paste";

const [ALT, CONTROL, META, SHIFT] = [1, 2, 4, 8];
const [INSERT, DELETE] = [45, 46];
const LETTERS: Readonly<Record<number, ClipboardAction>> = { 67: "copy", 86: "paste", 88: "cut" };

export const KEYBOARD_REWRITES: Rewrites = {
  "Input.dispatchKeyEvent": (call) => {
    // With a native key code, a key that the page leaves alone becomes a browser shortcut: new window, DevTools, quit.
    const params = { ...call.params, nativeVirtualKeyCode: undefined };
    const action = clipboardAction(params);
    return action === undefined || !call.session.target
      ? { forward: params, on: "target" }
      : useLaneClipboard(call, action);
  },
};

/** What Blink would do to the browser's clipboard for this key. */
function clipboardAction(params: Params): ClipboardAction | undefined {
  if (params.type === "keyUp") return undefined;
  const named = [...list(params, "commands"), params.key].map(
    (name) => /^(copy|cut|paste)/i.exec(String(name))?.[1],
  );
  const action = named.find((name) => name !== undefined);
  if (action !== undefined) return action.toLowerCase() as ClipboardAction;

  const held = (modifier: number): boolean => (Number(params.modifiers) & modifier) !== 0;
  const code = Number(params.windowsVirtualKeyCode);
  if (code === INSERT) return held(SHIFT) ? "paste" : held(CONTROL) ? "copy" : undefined;
  if (code === DELETE) return held(SHIFT) && !held(CONTROL) ? "cut" : undefined;
  // Control with Alt is AltGr, which types a character.
  return held(META) || (held(CONTROL) && !held(ALT)) ? LETTERS[code] : undefined;
}

/** The key never reaches the page. Plain text moves through a clipboard that is this lane's alone. */
async function useLaneClipboard({ session, seat }: Call, action: ClipboardAction): Promise<Ruling> {
  if (action === "paste") {
    return seat.clipboard.text === ""
      ? { result: {} }
      : { method: "Input.insertText", forward: { text: seat.clipboard.text }, on: "target" };
  }
  const { result } = await session.real.send("Runtime.evaluate", {
    expression: `(${selectedText.toString()})()`,
    returnByValue: true,
  });
  if (typeof result.value !== "string" || result.value === "") return { result: {} };
  seat.clipboard.text = result.value;
  return action === "copy"
    ? { result: {} }
    : { forward: { type: "rawKeyDown", commands: ["deleteBackward"] }, on: "target" };
}
