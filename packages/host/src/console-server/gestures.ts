import { type Gesture, LaneproofError } from "@laneproof/core";
import { scriptedMiddleClick, wouldPasteSelection } from "../browser/contexts/middle-click.ts";
import type { CdpSession } from "../browser/pipe.ts";
import { type Input, inputOf } from "../causes/commands.ts";
import { clipboardAction, isShortcut, SHIFT } from "../command-door/session/clipboard-keys.ts";
import { isHttpUrl } from "../http/web-url.ts";

const MOUSE_TYPES = { press: "mousePressed", release: "mouseReleased", move: "mouseMoved" } as const;
const BUTTON_BITS = { none: 0, left: 1, right: 2 };

/** On macOS the application menu handles these shortcuts, and a dispatched key does not reach it. */
const EDITING: Readonly<Record<string, string>> = { a: "selectAll", z: "undo", Z: "redo" };

export type PageGesture = Exclude<Gesture, { kind: "resize" | "answer" | "stop" }>;
type KeyGesture = Extract<Gesture, { key: string }>;

/** Does to a page what a person did in the console, for as long as they `may`. */
export async function perform(
  session: CdpSession,
  gesture: PageGesture,
  may: () => boolean,
): Promise<unknown> {
  if (!may()) return undefined;
  switch (gesture.kind) {
    case "tap":
      await perform(session, { ...gesture, kind: "move", button: "none", clicks: 0 }, may);
      await perform(session, { ...gesture, kind: "press", button: "left", clicks: 1 }, may);
      return perform(session, { ...gesture, kind: "release", button: "left", clicks: 1 }, may);
    case "press":
    case "release":
    case "move": {
      const { kind, x, y, modifiers, button, clicks: clickCount } = gesture;
      const buttons = kind === "release" ? 0 : BUTTON_BITS[button];
      const type = MOUSE_TYPES[kind];
      if (wouldPasteSelection({ type, button }))
        return session.send("Runtime.evaluate", scriptedMiddleClick(gesture));
      return session.send("Input.dispatchMouseEvent", { type, x, y, modifiers, button, buttons, clickCount });
    }
    case "wheel": {
      const { x, y, modifiers, deltaX, deltaY } = gesture;
      return session.send("Input.dispatchMouseEvent", {
        type: "mouseWheel",
        x,
        y,
        modifiers,
        deltaX,
        deltaY,
      });
    }
    case "key-down":
    case "key-up":
      return usesClipboard(gesture) ? undefined : pressKey(session, gesture);
    case "text":
      return session.send("Input.insertText", { text: gesture.text });
    case "navigate":
      if (!isHttpUrl(gesture.url))
        throw new LaneproofError(
          "INVALID",
          "That is no web address. Write it like https://shop.example/login.",
        );
      // Not awaited: the reply comes only with the server's response, and the person may navigate again before that.
      return session.relay({ method: "Page.navigate", params: { url: gesture.url } }, () => undefined);
    case "reload":
      return session.send("Page.reload");
    case "back":
    case "forward": {
      const { currentIndex, entries } = await session.send("Page.getNavigationHistory");
      const entry = entries[currentIndex + (gesture.kind === "back" ? -1 : 1)];
      return entry && session.send("Page.navigateToHistoryEntry", { entryId: entry.id });
    }
    case "close":
      return session.send("Page.close");
  }
}

/** What a gesture may cause, in the terms of the command that performs it. */
export function inputOfGesture(gesture: PageGesture): Input | undefined {
  switch (gesture.kind) {
    case "press":
    case "release":
      return inputOf("Input.dispatchMouseEvent", { ...gesture, type: MOUSE_TYPES[gesture.kind] });
    case "tap":
      return inputOf("Input.dispatchMouseEvent", { ...gesture, type: MOUSE_TYPES.press });
    case "key-down":
      return inputOf("Input.dispatchKeyEvent", gesture);
    case "text":
      return inputOf("Input.insertText", gesture);
    case "navigate":
      return inputOf("Page.navigate", {});
    case "reload":
      return inputOf("Page.reload", {});
    case "back":
    case "forward":
      return inputOf("Page.navigateToHistoryEntry", {});
    default:
      return undefined;
  }
}

/** The browser's clipboard is shared by every lane. The console sends what is pasted as text instead. */
function usesClipboard({ key, keyCode, modifiers }: KeyGesture): boolean {
  return clipboardAction({ key, windowsVirtualKeyCode: keyCode, modifiers }) !== undefined;
}

function pressKey(session: CdpSession, { kind, key, code, keyCode, modifiers }: KeyGesture): Promise<void> {
  const pressed = { key, code, windowsVirtualKeyCode: keyCode, modifiers };
  if (kind === "key-up") return session.send("Input.dispatchKeyEvent", { type: "keyUp", ...pressed });
  const command = isShortcut(modifiers) ? EDITING[key] : undefined;
  const character = /^.$/u.test(key) && !isShortcut(modifiers) ? key : undefined;
  const text = key === "Enter" ? "\r" : character;
  return session.send("Input.dispatchKeyEvent", {
    ...pressed,
    type: text === undefined ? "rawKeyDown" : "keyDown",
    // What AltGr or Option has typed is a character, and no longer a shortcut.
    modifiers: character === undefined ? modifiers : modifiers & SHIFT,
    text,
    commands: typeof command === "string" ? [command] : [],
  });
}
