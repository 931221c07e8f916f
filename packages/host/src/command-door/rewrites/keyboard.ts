import { LaneproofError } from "@laneproof/core";
import type { CommandDecision, Rewrites } from "../session/call.ts";
import {
  type ClipboardAction,
  clipboardAction,
  type KeyEvent,
  MOST_KEY_CODE,
} from "../session/clipboard-keys.ts";
import type { Seat } from "../session/seat.ts";
import { selectedText } from "./selected-text.ts";

export const KEYBOARD_REWRITES: Rewrites = {
  "Input.dispatchKeyEvent": (call) => {
    const event: KeyEvent = call.params;
    const params = {
      ...event,
      windowsVirtualKeyCode: keyCodeOf(event),
      // With a native key code, a key that the page does not handle becomes a browser shortcut: new window, DevTools, quit.
      nativeVirtualKeyCode: undefined,
    };
    // Blink keeps editing commands until it next handles a key, which need not be this one.
    if (event.type === "keyUp") return { forward: { ...params, commands: undefined }, on: "target" };
    const action = clipboardAction(params);
    return action === undefined || !call.session.target
      ? { forward: params, on: "target" }
      : useLaneClipboard(call.seat, call.session.target.targetId, action);
  },
};

function keyCodeOf({ windowsVirtualKeyCode: code, text, key }: KeyEvent): number | undefined {
  if (!code || (code > 0 && code <= MOST_KEY_CODE)) return code;
  // Some clients send the code point of a character that has no key.
  if ([text, key].some((one) => code === one?.codePointAt(0))) return 0;
  throw new LaneproofError("INVALID", `"windowsVirtualKeyCode" must be from 0 to ${MOST_KEY_CODE}.`);
}

/** The key never reaches the page. Plain text moves through a clipboard that is this lane's alone. */
async function useLaneClipboard(
  seat: Seat,
  targetId: string,
  action: ClipboardAction,
): Promise<CommandDecision> {
  if (action === "paste") {
    return seat.clipboard.text === ""
      ? { result: {} }
      : { method: "Input.insertText", forward: { text: seat.clipboard.text }, on: "target" };
  }
  const text = await selectedText(seat.browser, targetId);
  if (text === "") return { result: {} };
  seat.clipboard.text = text;
  return action === "copy"
    ? { result: {} }
    : { forward: { type: "rawKeyDown", commands: ["deleteBackward"] }, on: "target" };
}
