import { LaneproofError } from "@laneproof/core";
import type { Page } from "playwright-core";
import { Type } from "typebox";
import { defineAction } from "./acting.ts";
import { setField } from "./fields.ts";
import { parseChord } from "./keys.ts";
import { Selector } from "./locate.ts";
import { OBSTACLES } from "./obstacles.ts";
import { takeFocus } from "./page/take-focus.ts";
import type { PageAction } from "./page-action.ts";
import type { Tool } from "./tool.ts";

const Options = Type.Array(Type.String({ maxLength: 2000 }), { maxItems: 1000 });

const type: Tool = defineAction({
  name: "type",
  description: 'Replaces the text in a field, all at once. For a field that reacts to each key, use "press".',
  fields: {
    selector: Selector,
    text: Type.String(),
    submit: Type.Optional(Type.Boolean({ description: "Whether to press Enter afterwards." })),
  },
  async run(action, page, { selector, text, submit }) {
    await setField(action, page, { selector, value: text }, ["text"]);
    if (submit) await action.step(() => page.keyboard.press("Enter"));
  },
});

const select: Tool = defineAction({
  name: "select",
  description: "Chooses in a drop-down list or list box (a <select>), in place of what was chosen.",
  fields: {
    selector: Selector,
    option: Type.Union([Type.String({ maxLength: 2000 }), Options], {
      description: "An option's label or value, or a list of them.",
    }),
  },
  async run(action, page, { selector, option }) {
    return { selected: await setField(action, page, { selector, value: option }, ["select"]) };
  },
});

const fill: Tool = defineAction({
  name: "fill",
  description:
    'Sets several fields, in order, and submits nothing. It stops at the first that fails, and "filled" lists those that are done.',
  fields: {
    fields: Type.Array(
      Type.Object(
        {
          selector: Selector,
          value: Type.Union([Type.String(), Type.Number(), Type.Boolean(), Options], {
            description:
              "A text; true or false for a check box; true for a radio button; an option's label or value, or a list of them.",
          }),
        },
        { additionalProperties: false },
      ),
      { minItems: 1, maxItems: 100 },
    ),
  },
  async run(action, page, { fields }) {
    const filled: string[] = [];
    action.call.soFar = { filled };
    action.progress = () =>
      `Field ${filled.length + 1} of ${fields.length} is not set${filled.length + 1 < fields.length ? ", nor any after it" : ""}: `;
    for (const { selector, value } of fields) {
      const field = { selector, value: typeof value === "number" ? String(value) : value };
      await setField(action, page, field, ["text", "select", "checkbox", "radio"]);
      action.signal.throwIfAborted();
      filled.push(selector);
    }
  },
});

const press: Tool = defineAction({
  name: "press",
  description:
    'Types "text" key by key, as code editors and autocompletes need, then presses "key". It clears nothing. Keys go to "selector", or else to what has the focus.',
  fields: {
    key: Type.Optional(
      Type.String({
        minLength: 1,
        maxLength: 100,
        description: 'Like "Enter", "Escape", "ArrowDown" or "Control+a".',
      }),
    ),
    times: Type.Optional(
      Type.Integer({ minimum: 1, maximum: 100, description: 'How often to press "key".' }),
    ),
    text: Type.Optional(Type.String({ minLength: 1, maxLength: 5000 })),
    selector: Type.Optional(Selector),
  },
  check(_call, { key, text }) {
    if (key !== undefined) parseChord(key);
    else if (text === undefined)
      throw new LaneproofError("INVALID", 'Give "key", like "Enter", or "text" to type key by key.');
  },
  async run(action, page, { selector, key, times = 1, text = "" }) {
    if (selector !== undefined) await focus(action, page, selector);
    // Playwright's keyboard takes no signal, so each key is a step.
    for (const [at, character] of Array.from(text.replaceAll("\r\n", "\n")).entries()) {
      await action.step(() => page.keyboard.type(character));
      action.call.soFar = { typed: at + 1 };
    }
    if (key === undefined) return;
    for (let pressed = 0; pressed < times; pressed++)
      await action.step(() => page.keyboard.press(parseChord(key)));
  },
});

export const FIELD_TOOLS: readonly Tool[] = [type, fill, select, press];

async function focus(action: PageAction, page: Page, selector: string): Promise<void> {
  const options = { signal: action.signal, timeout: 0 };
  await action.element(page, selector, async (element) => {
    if ((await element.evaluate(takeFocus, undefined, options)) === "done") return undefined;
    if (!(await element.isVisible())) return OBSTACLES.hidden;
    return (await element.isEnabled(options)) ? OBSTACLES.unfocusable : OBSTACLES.disabled;
  });
}
