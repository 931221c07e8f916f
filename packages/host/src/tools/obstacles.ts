import { LaneproofError, messageOf } from "@laneproof/core";

const MOST_QUOTED_CHARACTERS = 120;

/** Why an action was not sent, each with what to do about it. None quotes what was to be typed. */
export const OBSTACLES = {
  busy: 'The page did not answer in time: it is loading or busy. Try again, or "navigate" anew.',
  noMatch:
    'No element matches the selector. Take a "snapshot" and use a ref, which also reaches into frames.',
  hidden:
    'The element is hidden. First open the menu or section that it is in. For an option of a drop-down list, use "select".',
  disabled: 'The element is disabled. A "snapshot" may show what the page wants first.',
  inert: "The element is behind a modal dialog, or otherwise inert. Close what covers it first.",
  readOnly: "The field is read-only. Click it, in case it opens a picker.",
  moving: "The element keeps moving. Try again once it has stopped.",
  offScreen:
    "The element is outside the viewport, and scrolling does not bring it in. Open the panel that it is in.",
  unfocusable:
    'The element does not take the keyboard\'s focus. "click" it, then "press" without a selector.',
  passwordPrompt:
    'The browser\'s password prompt is open on the page, and would drop the input. "navigate" closes it.',
} as const;

const LOGGED: readonly (readonly [RegExp, string])[] = [
  [/^element is (not visible|inside a hidden frame)/, OBSTACLES.hidden],
  [/^element is not enabled/, OBSTACLES.disabled],
  [/^element is inert/, OBSTACLES.inert],
  [/^element is not editable/, OBSTACLES.readOnly],
  [/^element is not stable/, OBSTACLES.moving],
  [/^element is outside of the viewport/, OBSTACLES.offScreen],
  [/^element was detached/, OBSTACLES.noMatch],
];

/** The last obstacle in the log that Playwright gives with an action's error. */
export function obstacleIn(error: unknown): string | undefined {
  const { log = [] } = error as { log?: readonly string[] };
  for (const entry of log.toReversed()) {
    const line = entry.replace(/^\s*(-|\d+ ×) /, "");
    const cover = /^(<.*) intercepts pointer events$/s.exec(line)?.[1];
    if (cover !== undefined) return coveredBy(cover);
    const known = LOGGED.find(([pattern]) => pattern.test(line));
    if (known) return known[1];
  }
  return undefined;
}

function coveredBy(markup: string): string {
  // Some pages copy what is typed into the `value` attribute.
  const parts = markup.replaceAll(/ value="[^"]*"/g, "").replace(/ subtree$/, "");
  const [top = "", around] = parts.split(/(?<=>) from (?=<)/);
  const inside = around === undefined ? "" : ` inside ${quoted(around)}`;
  return `The element is covered by another, whose markup is ${quoted(top)}${inside}. Close that or answer it first: a "snapshot" shows it.`;
}

/** A page's words, as a short JSON string, so that they cannot pass for the host's. */
export function quoted(text: string): string {
  const characters = Array.from(
    text
      .slice(0, 1000)
      .replaceAll(/[\s\p{C}]+/gu, " ")
      .trim(),
  );
  const cut = characters.length > MOST_QUOTED_CHARACTERS ? "…" : "";
  return JSON.stringify(characters.slice(0, MOST_QUOTED_CHARACTERS).join("") + cut);
}

export function crashed(): LaneproofError {
  return new LaneproofError("UNAVAILABLE", 'The page has crashed. "navigate" loads it again.');
}

/** Only the first line of Playwright's message is kept: the others quote the page's markup, and what was typed. */
export function explained(error: unknown): LaneproofError {
  if (error instanceof LaneproofError) return error;
  const [line = ""] = messageOf(error).split("\n");
  if (/(Target|Page) crashed/.test(line)) return crashed();
  const cause = line
    .replace(/^(\w+\.\w+: )?(Error: )?/, "")
    .replace(/[:.]$/, "")
    .slice(0, 500);
  return new LaneproofError(
    "INVALID",
    `${cause}. Take a "snapshot", and name one element that fits, by its ref or a Playwright selector.`,
  );
}
