import { LaneproofError } from "@laneproof/core";

export const MODIFIERS = ["Alt", "Control", "ControlOrMeta", "Meta", "Shift"] as const;

const NAMED = `Enter Tab Escape Backspace Delete Insert Home End PageUp PageDown Space ContextMenu CapsLock
ArrowUp ArrowDown ArrowLeft ArrowRight NumpadEnter NumpadAdd NumpadSubtract NumpadMultiply NumpadDivide NumpadDecimal
Backquote Minus Equal Backslash BracketLeft BracketRight Semicolon Quote Comma Period Slash`.split(/\s/);

const NAMES: ReadonlyMap<string, string> = new Map([
  ...[...MODIFIERS, ...NAMED].map((name): [string, string] => [name.toLowerCase(), name]),
  ...Object.entries({
    ctrl: "Control",
    cmd: "Meta",
    command: "Meta",
    option: "Alt",
    esc: "Escape",
    return: "Enter",
    del: "Delete",
    up: "ArrowUp",
    down: "ArrowDown",
    left: "ArrowLeft",
    right: "ArrowRight",
  }),
]);

/** A key or a chord, as Playwright spells it. Playwright itself finds a wrong name only after it has pressed the others. */
export function parseChord(chord: string): string {
  const keys = chord.split(/(?<!^|\+)\+/).map((part) => keyNamed(part === " " ? part : part.trim()));
  const held = keys.slice(0, -1);
  const last = keys.at(-1);
  if (last === undefined || !held.every((key) => MODIFIERS.some((one) => one === key)))
    throw new LaneproofError(
      "INVALID",
      '"key" is not one key or chord. Write it like "Enter", "ArrowDown", "F2", "a" or "Control+Shift+z". To type characters, give "text".',
    );
  if (held.length === 0 || !/^[a-z]$/i.test(last)) return [...held, last].join("+");
  // People write Control+S for what a keyboard sends as "s", and with Shift it sends the capital.
  return [...held, held.includes("Shift") ? last.toUpperCase() : last.toLowerCase()].join("+");
}

function keyNamed(name: string): string | undefined {
  if (/^([ -~]|Key[A-Z]|(Digit|Numpad)\d)$/.test(name)) return name;
  return /^f([1-9]|1[0-2])$/i.test(name) ? name.toUpperCase() : NAMES.get(name.toLowerCase());
}
