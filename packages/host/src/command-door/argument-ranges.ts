type Range = readonly [least: number, most: number];

const NOT_NEGATIVE: Range = [0, 2 ** 31 - 1];

/** For each method or type: its numeric fields, and their range. `npm run soak:fuzz` looks for more. */
const NARROWER: readonly (readonly [owner: string, names: string, range: Range])[] = [
  // Alt, Control, Meta and Shift. The door must understand every modifier of a key press.
  ["Input.dispatchKeyEvent", "modifiers", [0, 15]],
  // Chromium 156 crashes as a whole outside these, and with it every lane that shares it.
  ["Input.imeSetComposition", "selectionStart selectionEnd replacementStart replacementEnd", NOT_NEGATIVE],
  ["Page.printToPDF", "paperWidth paperHeight", [0.01, Number.MAX_SAFE_INTEGER]],
  ["Storage.overrideQuotaForOrigin", "quotaSize", [0, Number.MAX_SAFE_INTEGER]],
  // Each unacknowledged frame takes memory in the shared browser.
  ["Page.startScreencast", "maxFramesInFlight", [0, 16]],
];

/** The numbers whose range is narrower than their type's, by names like `Input.dispatchKeyEvent.modifiers`. */
export const RANGES: ReadonlyMap<string, Range> = new Map(
  NARROWER.flatMap(([owner, names, range]) =>
    names.split(" ").map((name) => [`${owner}.${name}`, range] as const),
  ),
);
