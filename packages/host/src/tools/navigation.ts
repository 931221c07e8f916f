import { setTimeout as pause } from "node:timers/promises";
import { isErrorCode, LaneproofError } from "@laneproof/core";
import { Type } from "typebox";
import { webUrl } from "../command-door/rewrites/urls.ts";
import { CODE_HEADER } from "../http/headers.ts";
import { awakeNow } from "../runtime/awake-clock.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { type LoadState, loadState } from "./page/load-state.ts";
import { defineTool, PageId, type Tool } from "./tool.ts";
import type { ToolCall } from "./tool-call.ts";

/** How long a parsed page gets to load its subresources. One that never loads must not fail the call. */
const LOAD_MS = 3000;
const MOST_PAUSE_MS = 50;

const Url = Type.String({ maxLength: 100_000, description: "A whole address, like https://shop.example/." });

const navigate: Tool = defineTool({
  name: "navigate",
  description:
    "Loads an address in your page. If you have no open page, it makes one and connects you to it.",
  fields: { url: Url, page: PageId },
  async run(call, { url, page }) {
    const address = webUrl(url);
    const pageId = page ?? call.session.connected ?? unusedPage(call) ?? (await newPage(call));
    call.session.connect(call.choose(pageId));
    return load(call, pageId, address);
  },
});

const preview: Tool = defineTool({
  name: "preview",
  description:
    'Loads an address in a new page, and offers it as a tab to whoever watches. If you already have a page you stay connected to that one, so pass the new id as "page".',
  fields: { url: Url },
  async run(call, { url }) {
    const address = webUrl(url);
    const pageId = call.choose(await newPage(call));
    call.session.connect(pageId);
    call.session.lane.presentation.offerTab(pageId);
    return load(call, pageId, address);
  },
});

export const NAVIGATION_TOOLS: readonly Tool[] = [navigate, preview];

/** The blank page that a lane starts with, unless somebody may be using it. */
function unusedPage({ session }: ToolCall): string | undefined {
  const [only, ...more] = session.lane.browser.pages();
  const untouched = !session.everConnected && more.length === 0 && session.lane.clients.count === 1;
  return untouched && only?.url === "about:blank" ? only.targetId : undefined;
}

async function newPage({ session, signal }: ToolCall): Promise<string> {
  const { targetId } = await session.door.send("Target.createTarget", {
    url: "about:blank",
    background: true,
  });
  if (signal.aborted) await session.door.send("Target.closeTarget", { targetId });
  signal.throwIfAborted();
  return targetId;
}

/** Bypasses the page's queue and needs no answer from the old document, so it starts at once. */
async function load(call: ToolCall, pageId: string, url: string): Promise<object> {
  const { browser } = call.session.lane;
  // Navigating a new page that still waits for another client crashes its renderer (Chromium 156).
  await browser.paused.get(pageId);
  const refusals = await followRefusals(call, pageId);
  call.signal.throwIfAborted();
  call.dispatching();
  if (browser.dialogs.has(pageId)) await browser.answerDialog(pageId, { accept: false }).catch(alreadyGone);
  call.follow(pageId);
  const { errorText, loaderId, isDownload } = await call.send("Page.navigate", { url });
  if (isDownload) return { download: true };
  if (errorText !== undefined && !errorText.includes("ERR_HTTP_RESPONSE_CODE_FAILURE"))
    throw new LaneproofError("UPSTREAM_FAILED", `The page did not load (${errorText}). Check the address.`);
  // A same-document navigation has no loader id.
  if (loaderId === undefined) return {};
  const { status, text = "" } = await loaded(call);
  const code = refusals.get(loaderId);
  if (!isErrorCode(code)) return { status };
  throw new LaneproofError(
    code,
    text.replace(/^laneproof: \w+: /, "").trim() || "The lane may not load that address.",
  );
}

/** The network door's code for each request that it refuses from now on. No server can send that header. */
async function followRefusals(call: ToolCall, pageId: string): Promise<ReadonlyMap<string, string>> {
  const refusals = new Map<string, string>();
  const unlisten = call.session.door.listen(await call.session.sessionOn(pageId), ({ method, params }) => {
    if (method !== "Network.responseReceivedExtraInfo") return;
    const code = params.headers[CODE_HEADER];
    if (code !== undefined) refusals.set(params.requestId, code);
  });
  call.atEnd(unlisten);
  call.send("Network.enable", { maxTotalBufferSize: 1, maxResourceBufferSize: 1 }).catch(alreadyGone);
  return refusals;
}

/** Polls the page: its load events reach only a session that the old document had answered (Chromium 156). */
async function loaded(call: ToolCall): Promise<LoadState> {
  const evaluation = { expression: `(${loadState.toString()})()`, returnByValue: true };
  let enough = Infinity;
  for (let waitMs = 5; ; waitMs = Math.min(waitMs * 2, MOST_PAUSE_MS)) {
    const answer = await call.send("Runtime.evaluate", evaluation).catch(alreadyGone);
    const state = answer?.result.value as LoadState | undefined;
    if (state?.document === "interactive")
      enough = Math.min(enough, awakeNow() + Math.min(LOAD_MS, call.timeoutMs / 4));
    if (state && (state.document === "complete" || awakeNow() >= enough)) return state;
    await pause(waitMs, undefined, { signal: call.signal });
  }
}
