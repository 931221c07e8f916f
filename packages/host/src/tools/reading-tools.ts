import { parseReadyState, ReadySchema } from "@laneproof/core";
import { captureViewport } from "../browser/contexts/capture-viewport.ts";
import { snapshot } from "./snapshot.ts";
import { defineTool, PageId, type Tool } from "./tool.ts";
import type { ToolCall } from "./tool-call.ts";

const screenshot: Tool = defineTool({
  name: "screenshot",
  description: "Takes a picture of what is in the page's viewport, whether or not anybody is shown the page.",
  fields: { page: PageId },
  readOnly: true,
  async run(call, { page }) {
    const data = await call.session.lane.pages.run(call.enter(page), () => capture(call), call.signal);
    return { image: { mimeType: "image/png", data } };
  },
});

async function capture(call: ToolCall): Promise<string> {
  const { door } = call.session;
  const sessionId = await call.session.sessionOn(call.pageId ?? "");
  return captureViewport({ send: (method, params) => door.send(method, params, sessionId) }, call.signal);
}

const ready: Tool = defineTool({
  name: "ready",
  description:
    'Waits until the page is in the described state. "outcome" is ready, login, challenge, unexpected-account, incomplete-shell or timeout. Its selectors are CSS.',
  fields: { ...ReadySchema.properties, page: PageId },
  readOnly: true,
  handlesTimeout: true,
  run(call, args) {
    const { lane, standing } = call.session;
    const state = parseReadyState(args, lane.terms.account);
    const wanted = { ...state, page: call.enter(args.page), timeoutMs: call.timeoutMs };
    call.atEnd(lane.pages.keepAwake(wanted.page));
    return lane.ready(standing, wanted, call.signal);
  },
});

export const READING_TOOLS: readonly Tool[] = [ready, snapshot, screenshot];
