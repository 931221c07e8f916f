import { LaneproofError } from "@laneproof/core";
import type { Locator, Page } from "playwright-core";
import { type Static, Type } from "typebox";
import { alreadyGone, within } from "../runtime/deadline.ts";
import { defineAction } from "./acting.ts";
import { fieldOf } from "./fields.ts";
import { MODIFIERS } from "./keys.ts";
import { Selector } from "./locate.ts";
import { OBSTACLES } from "./obstacles.ts";
import { afterNextFrame, scrollArea } from "./page/scroll-area.ts";
import { showPart } from "./page/show-part.ts";
import type { PageAction, StepOptions } from "./page-action.ts";
import type { Tool } from "./tool.ts";

const MOST_PIXELS = 100_000_000;
/** Libraries begin a drag only after a move or two, and find its target only in the moves over it. */
const DRAG_STEPS = 8;
/** A frame that is out of view, or may run no scripts, never calls back. */
const FRAME_MS = 1000;

const Pixels = Type.Number({ minimum: -100_000, maximum: 100_000 });
const PointSchema = Type.Object({ x: Pixels, y: Pixels }, { additionalProperties: false });
type Point = Static<typeof PointSchema>;

const Position = Type.Optional({
  ...PointSchema,
  description: "CSS pixels from the element's top left corner. Default: its middle.",
} as typeof PointSchema);

const click: Tool = defineAction({
  name: "click",
  description:
    'Clicks an element once it can be clicked, and waits for the answers to the effects that this causes. For a button that chooses a file, use "upload".',
  fields: {
    selector: Selector,
    button: Type.Optional(Type.Enum(["left", "right", "middle"])),
    double: Type.Optional(Type.Boolean({ description: "Whether to click twice." })),
    modifiers: Type.Optional(
      Type.Array(Type.Enum(MODIFIERS), { maxItems: 4, description: "Keys to hold down." }),
    ),
    position: Position,
  },
  async run(action, page, { selector, button, double, modifiers, position }) {
    const element = await action.element(page, selector);
    const { call } = action;
    call.listen(call.pageId ?? "", ({ method }) => {
      if (method === "Page.fileChooserOpened")
        call.soFar = { note: 'The page asks for a file. To give one, call "upload" with the same selector.' };
    });
    const how = { button, modifiers, position, clickCount: double ? 2 : 1 };
    await action.step((options) => element.click({ ...how, ...options }));
  },
});

const hover: Tool = defineAction({
  name: "hover",
  description: "Moves the pointer onto an element and leaves it there, as for a menu or a tooltip.",
  fields: { selector: Selector, position: Position },
  async run(action, page, { selector, position }) {
    const element = await action.element(page, selector);
    await action.step((options) => element.hover({ position, ...options }));
  },
});

const drag: Tool = defineAction({
  name: "drag",
  description: 'Drags an element onto the element "to", or "by" a distance.',
  fields: {
    selector: Selector,
    position: Position,
    to: Type.Optional(Selector),
    toPosition: Position,
    by: Type.Optional(PointSchema),
  },
  check(_call, { to, toPosition, by }) {
    if ((to === undefined) === (by === undefined) || (by && toPosition))
      throw new LaneproofError(
        "INVALID",
        'Say where to drag: give "to", with "toPosition" if you like, or else "by".',
      );
  },
  async run(action, page, { selector, position, to, toPosition, by = { x: 0, y: 0 } }) {
    const source = await action.element(page, selector);
    const target = to === undefined ? undefined : await dropTarget(action, page, to);
    await action.step(async (options) => {
      await source.hover({ position, ...options });
      const start = await pointIn(source, position, options);
      await page.mouse.down();
      // The drag has to begin before the page scrolls to its target.
      await page.mouse.move(start.x + 3, start.y + 3);
      await page.mouse.move(start.x + 6, start.y + 6);
      const end = target
        ? await pointInView(target, toPosition, options)
        : { x: start.x + by.x, y: start.y + by.y };
      await page.mouse.move(end.x, end.y, { steps: DRAG_STEPS });
      await page.mouse.move(end.x, end.y);
      await page.mouse.up();
    });
  },
});

const scroll: Tool = defineAction({
  name: "scroll",
  description:
    'Scrolls the page, or the area that "selector" is in, and says where it ended. With only "selector", it brings that element into view. A snapshot needs no scrolling, unless the page loads more as it is scrolled.',
  fields: {
    selector: Type.Optional(Selector),
    direction: Type.Optional(Type.Enum(["up", "down", "left", "right"], { description: "Default: down." })),
    pixels: Type.Optional(
      Type.Integer({ minimum: 1, maximum: MOST_PIXELS, description: "Default: most of what is in view." }),
    ),
    to: Type.Optional(Type.Enum(["top", "bottom"])),
  },
  check(_call, { direction, pixels, to }) {
    if (to !== undefined && (direction !== undefined || pixels !== undefined))
      throw new LaneproofError("INVALID", 'Give either "to", or "direction" and "pixels".');
  },
  async run(action, page, { selector, direction, pixels, to }) {
    const intoView = selector !== undefined && (direction ?? pixels ?? to) === undefined;
    const found = selector === undefined ? undefined : await action.element(page, selector, unlessVisible);
    const isFrame = found && !intoView && (await fieldOf(action, found)).kind === "frame";
    const element = isFrame ? found.contentFrame().locator(":root") : (found ?? page.locator(":root"));
    const way = to === "top" ? "up" : (direction ?? "down");
    const request = { direction: intoView ? undefined : way, pixels: to ? MOST_PIXELS : pixels } as const;
    const ended = await action.step((options) => element.evaluate(scrollArea, request, options));
    await within(FRAME_MS, element.evaluate(afterNextFrame).catch(alreadyGone));
    // The page can tamper with this value.
    const [x, y, maxX, maxY] = [ended.x, ended.y, ended.maxX, ended.maxY].map(
      (one: unknown) => Number(one) || 0,
    );
    const moved = Boolean(ended.moved as unknown);
    const note = moved || intoView ? {} : { note: `Nothing moved: it scrolls no further ${way}.` };
    return { scroll: { x, y, maxX, maxY, moved }, ...note };
  },
});

export const POINTER_TOOLS: readonly Tool[] = [click, hover, drag, scroll];

async function unlessVisible(element: Locator): Promise<string | undefined> {
  // An area whose content overflows it, or is positioned, may itself have no height.
  const box = await element.evaluate((it) => it.getClientRects().length > 0);
  return box ? undefined : OBSTACLES.hidden;
}

async function dropTarget(action: PageAction, page: Page, selector: string): Promise<Locator> {
  action.progress = () => 'This is about "to": ';
  const target = await action.element(page, selector, unlessVisible);
  action.progress = () => "";
  return target;
}

async function pointIn(element: Locator, position: Point | undefined, options: StepOptions): Promise<Point> {
  const box = await element.boundingBox(options);
  if (box === null)
    throw new LaneproofError("INVALID", 'An element vanished during the drag. Take a "snapshot".');
  return { x: box.x + (position?.x ?? box.width / 2), y: box.y + (position?.y ?? box.height / 2) };
}

/** Without a position, the middle of what is in view of the element: a canvas may be far larger than its window. */
async function pointInView(
  element: Locator,
  position: Point | undefined,
  options: StepOptions,
): Promise<Point> {
  const shown = await element.evaluate(showPart, undefined, options);
  return pointIn(element, position ?? shown, options);
}
