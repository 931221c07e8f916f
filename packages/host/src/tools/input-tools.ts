import { LaneproofError } from "@laneproof/core";
import { Type } from "typebox";
import type { Method } from "../browser/pipe.ts";
import { actOnDialog, defineAction } from "./acting.ts";
import { FIELD_TOOLS } from "./field-tools.ts";
import { followLeaving } from "./navigation.ts";
import { POINTER_TOOLS } from "./pointer-tools.ts";
import { defineTool, PageId, type Tool } from "./tool.ts";
import { upload } from "./upload-tool.ts";

/** Each acts on one page, at once, and leaves nothing installed. The command door still checks it. */
const RAW_METHODS: readonly string[] = [
  "Input.dispatchKeyEvent",
  "Input.dispatchMouseEvent",
  "Input.insertText",
  "Page.getFrameTree",
  "Page.getLayoutMetrics",
  "Page.getNavigationHistory",
  "Page.navigateToHistoryEntry",
  "Page.reload",
  "Runtime.evaluate",
] satisfies Method[];

const dialog: Tool = defineTool({
  name: "dialog",
  description:
    'Answers the page\'s open alert, confirm or prompt. Without "accept", it only shows the dialog.',
  fields: {
    accept: Type.Optional(Type.Boolean({ description: "True for OK, false for Cancel." })),
    text: Type.Optional(Type.String({ description: "The answer to a prompt." })),
    page: PageId,
  },
  async run(call, { page, accept, text }) {
    const { browser } = call.session.lane;
    const pageId = call.choose(page);
    if (accept === undefined) return {};
    const open = browser.dialogs.get(pageId);
    if (open === undefined)
      throw new LaneproofError(
        "UNAVAILABLE",
        'This page has no open dialog. "pages" shows which pages have one.',
      );
    // Only a session that saw a dialog open can answer it, so this uses the host's. The lease was checked in this tick.
    const answer = (): Promise<void> => {
      call.dispatching();
      return browser.answerDialog(pageId, { accept, promptText: text ?? open.defaultText });
    };
    const arrived = accept && open.type === "beforeunload" ? followLeaving(call, pageId) : undefined;
    await actOnDialog(call, pageId, answer);
    return arrived?.() ?? {};
  },
});

const cdp: Tool = defineAction({
  name: "cdp",
  description: `Sends one DevTools command to the page. Coordinates are CSS pixels in its viewport. Allowed: ${RAW_METHODS.join(", ")}.`,
  fields: {
    method: Type.String({ maxLength: 200 }),
    params: Type.Optional(Type.Object({}, { additionalProperties: true })),
  },
  check(call, { method }) {
    const barred = call.session.lane.policy.refusalOfFeature("cdp");
    if (barred) throw barred;
    if (!RAW_METHODS.includes(method))
      throw new LaneproofError(
        "SCOPE_DENIED",
        `"cdp" does not send that method. Use one of ${RAW_METHODS.join(", ")}.`,
      );
  },
  async run(action, _page, { method, params }) {
    action.dispatching();
    return { result: await action.call.send(method as Method, params as never) };
  },
});

export const INPUT_TOOLS: readonly Tool[] = [...POINTER_TOOLS, ...FIELD_TOOLS, upload, dialog, cdp];
