import { LaneproofError } from "@laneproof/core";
import type { Locator, Page } from "playwright-core";
import { OBSTACLES, quoted } from "./obstacles.ts";
import { type Field, type FieldOption, getField, getLabel, isOnTop, isValueOf } from "./page/get-field.ts";
import type { PageAction, StepOptions } from "./page-action.ts";

const MOST_OPTIONS_SHOWN = 50;

export type FieldValue = string | boolean | readonly string[];

const WHAT_TO_USE: Readonly<Record<Field["kind"], string>> = {
  text: 'is a text field. Use "type" with a text, or if it suggests options, "press" with "text" and then "click" one',
  select: 'is a drop-down list. Use "select" with the label or value of an option',
  checkbox: 'is a check box. Use "click", or "fill" with true or false',
  radio: 'is a radio button. Use "click", or "fill" with true on the one to choose',
  file: 'is a file input. Use "upload"',
  frame: 'is a frame. Take a "snapshot", and use the ref of a field inside it',
  other:
    'is no field. For a list that the page draws itself, "click" it and then the option. For a code editor, use "press" with "text"',
};

const FORMATS: Readonly<Record<string, string>> = {
  number: "12.5",
  range: "50",
  color: "#00ff00",
  date: "2030-12-31",
  time: "23:59",
  "datetime-local": "2030-12-31T23:59",
  month: "2030-12",
  week: "2030-W52",
};

export function fieldOf(action: PageAction, element: Locator): Promise<Field> {
  return element.evaluate(getField, undefined, { signal: action.signal, timeout: 0 });
}

/** Gives a field a value, in the way that its kind takes one. Returns the labels of the options that it chose. */
export async function setField(
  action: PageAction,
  page: Page,
  { selector, value }: { selector: string; value: FieldValue },
  kinds: readonly Field["kind"][],
): Promise<string[]> {
  let field!: Field;
  const element = await action.element(page, selector, async (found) => {
    field = await fieldOf(action, found);
    if (!kinds.includes(field.kind) || !takes(field, value))
      throw new LaneproofError("INVALID", `The element ${WHAT_TO_USE[field.kind]}.`);
    if (field.kind === "checkbox" || field.kind === "radio") return undefined;
    if (!(await found.isVisible())) return OBSTACLES.hidden;
    if (field.disabled) return OBSTACLES.disabled;
    if (field.kind === "select") return obstacleToChoosing(field, wantedIn(value));
    return field.readOnly ? OBSTACLES.readOnly : undefined;
  });
  if (field.kind === "select") {
    const chosen = wantedIn(value).map((wanted) => indexOfOption(field.options, wanted));
    const indexes = chosen.map((index) => ({ index }));
    await action.step((options) => element.selectOption(indexes, options));
    return chosen.map((index) => field.options[index]?.label ?? "");
  }
  if (field.kind === "text") await action.step((options) => setText(element, field, String(value), options));
  else await action.step((options) => setChecked(element, field, String(value) === "true", options));
  return [];
}

function takes({ kind }: Field, value: FieldValue): boolean {
  if (kind === "text") return typeof value === "string";
  if (kind === "select") return typeof value !== "boolean";
  return (
    value === true || value === "true" || (kind === "checkbox" && (value === false || value === "false"))
  );
}

function wantedIn(value: FieldValue): readonly string[] {
  return typeof value === "object" ? value : [String(value)];
}

/** A label comes before a value, since a snapshot shows labels. Among equals, one that can be chosen comes first. */
export function indexOfOption(options: readonly FieldOption[], wanted: string): number {
  const plain = (text: string): string => text.replaceAll(/\s+/g, " ").trim();
  const tests = [
    ({ label }: FieldOption) => plain(label) === plain(wanted),
    ({ value }: FieldOption) => value === wanted,
    ({ label }: FieldOption) => plain(label).toLowerCase() === plain(wanted).toLowerCase(),
  ];
  const found = tests.flatMap((test) => [
    options.findIndex((one) => test(one) && !one.disabled),
    options.findIndex(test),
  ]);
  return found.find((index) => index >= 0) ?? -1;
}

/** A page may still be loading a list's options, so a missing one is waited for. */
export function obstacleToChoosing(
  { options, multiple }: Pick<Field, "options" | "multiple">,
  wanted: readonly string[],
): string | undefined {
  if (wanted.length !== 1 && !multiple)
    throw new LaneproofError("INVALID", "This list takes exactly one option. Give one.");
  const chosen = wanted.map((one) => options[indexOfOption(options, one)]);
  const at = chosen.findIndex((one) => one?.disabled !== false);
  if (at < 0) return undefined;
  const which = wanted.length === 1 ? "That option" : `Option ${at + 1} of those given`;
  const shown = options.slice(0, MOST_OPTIONS_SHOWN).map(({ label, value, disabled }) => {
    const facts = [...(value === label ? [] : [`value ${quoted(value)}`]), ...(disabled ? ["disabled"] : [])];
    return facts.length === 0 ? quoted(label) : `${quoted(label)} (${facts.join(", ")})`;
  });
  const rest = options.length - shown.length;
  const more = rest > 0 ? `, and ${rest} more, which a "snapshot" of the list shows` : "";
  return `${which} is ${chosen[at] ? "disabled" : "not in the list"}. The page offers: ${shown.join(", ") || "none"}${more}.`;
}

/** Playwright would empty a date field that does not take the text, and say nothing. */
async function setText(element: Locator, { type }: Field, text: string, options: StepOptions): Promise<void> {
  if (Object.hasOwn(FORMATS, type) && !(await element.evaluate(isValueOf, text.trim(), options)))
    throw new LaneproofError(
      "INVALID",
      `This ${type} field does not take that value. Write it like ${FORMATS[type]}, within the field's range.`,
    );
  await element.fill(text, options);
}

async function setChecked(
  element: Locator,
  field: Field,
  checked: boolean,
  options: StepOptions,
): Promise<void> {
  if (!field.behindLabel) return element.setChecked(checked, options);
  if ((await element.isChecked(options)) === checked) return;
  const label = await element.evaluateHandle(getLabel, undefined, options);
  // The input may lie over its label, unseen, and then takes the click itself.
  const onTop = await element.evaluate(isOnTop, undefined, options);
  await (onTop ? element : label).click(options).finally(() => label.dispose());
}
