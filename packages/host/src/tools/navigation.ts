import { setTimeout as pause } from "node:timers/promises";
import { isErrorCode, LaneproofError } from "@laneproof/core";
import { Type } from "typebox";
import { NO_BUFFERS } from "../browser/pipe.ts";
import { webUrl } from "../command-door/rewrites/urls.ts";
import { CODE_HEADER } from "../http/headers.ts";
import { awakeNow } from "../runtime/awake-clock.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";
import { EarlyEnd } from "./early-end.ts";
import { OBSTACLES } from "./obstacles.ts";
import { type LoadState, loadState } from "./page/load-state.ts";
import { defineTool, PageId, type Tool } from "./tool.ts";
import type { ToolCall } from "./tool-call.ts";

/** How long a parsed page gets to load its subresources. One that never loads must not fail the call. */
const LOAD_MS = 3000;
const MOST_PAUSE_MS = 50;

const FORM_NOT_SENT =
  'That entry was the answer to a form, which the browser could show only by sending the form again. It was not sent, and the page is empty. Call "back" again, or "navigate".';

const LOGIN = { outcome: "login", status: 401 } as const;

/** How a navigation ended. One within the same document has no loader id. */
interface Arrival {
  readonly errorText?: string | undefined;
  readonly loaderId?: string | undefined;
  /** Where it began. */
  readonly address?: string;
}

const Url = Type.String({ maxLength: 100_000, description: "A whole address, like https://shop.example/." });

const navigate: Tool = defineTool({
  name: "navigate",
  description:
    "Loads an address in your page. If you have no open page, it makes one and connects you to it.",
  fields: { url: Url, page: PageId },
  async run(call, { url, page }) {
    const address = webUrl(url);
    const pageId = page ?? call.session.connected ?? unusedPage(call) ?? (await newPage(call));
    const byDefault = page === undefined && pageId === call.session.connected;
    call.session.connect(call.choose(pageId));
    call.byDefault = byDefault;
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

const back: Tool = defineTool({
  name: "back",
  description: "Goes back one step in the page's history, or forward. It never sends a form again.",
  fields: { forward: Type.Optional(Type.Boolean({ description: "Whether to go forward." })), page: PageId },
  async run(call, { page, forward }) {
    const pageId = call.enter(page);
    if (call.activity.effects.isBlocked(pageId))
      throw new EarlyEnd("held", "Leaving the page would lose it, so this call did nothing.");
    call.endAtTimeout = () => Promise.resolve(new EarlyEnd("not-done", OBSTACLES.busy));
    const refusals = followRefusals(call, pageId);
    await call.send("Page.enable");
    const { currentIndex, entries } = await call.send("Page.getNavigationHistory");
    const index = currentIndex + (forward ? 1 : -1);
    const entry = entries[index];
    // Every page begins blank.
    if (entry === undefined || (index === 0 && entry.url === "about:blank"))
      throw new EarlyEnd(
        "not-done",
        `This page's history has no ${forward ? "later" : "earlier"} entry. Use "navigate".`,
      );
    const arrived = arrival(call, pageId);
    call.endAtTimeout = () => Promise.resolve(undefined);
    call.dispatching();
    await call.send("Page.navigateToHistoryEntry", { entryId: entry.id });
    const { errorText, loaderId } = await arrived;
    if (errorText?.includes("ERR_CACHE_MISS")) return { outcome: "partly-done", note: FORM_NOT_SENT };
    return resultOfLoad(call, { errorText, loaderId, address: entry.url }, refusals);
  },
});

export const NAVIGATION_TOOLS: readonly Tool[] = [navigate, preview, back];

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
  const refusals = followRefusals(call, pageId);
  await call.session.sessionOn(pageId);
  call.signal.throwIfAborted();
  call.dispatching();
  if (browser.dialogs.has(pageId)) await browser.answerDialog(pageId, { accept: false }).catch(alreadyGone);
  call.follow(pageId);
  call.activity.forgetDemand(pageId);
  const { errorText, loaderId, isDownload } = await call.send("Page.navigate", { url });
  if (!isDownload) return resultOfLoad(call, { errorText, loaderId, address: url }, refusals);
  if (browser.downloads.allowed) return { download: true };
  throw (
    call.session.lane.policy.refusalOfFeature("downloads") ??
    new LaneproofError(
      "SCOPE_DENIED",
      "That address is a download, which was refused: this lane may not download. Ask the operator for a lane with --downloads.",
    )
  );
}

async function resultOfLoad(
  call: ToolCall,
  { errorText, loaderId, address }: Arrival,
  refusals: ReadonlyMap<string, string>,
): Promise<object> {
  const asksPassword = (): boolean => call.activity.demandOn(call.pageId ?? "") !== undefined;
  if (errorText !== undefined && asksPassword()) {
    // The browser opens its prompt when its error page commits. If the next navigation has begun by then, the prompt stays.
    await loaded(call);
    return LOGIN;
  }
  if (errorText !== undefined && !errorText.includes("ERR_HTTP_RESPONSE_CODE_FAILURE"))
    throw notLoaded(call, errorText, address);
  if (loaderId === undefined) return {};
  const { status, text = "" } = await loaded(call);
  const code = refusals.get(loaderId);
  if (!isErrorCode(code)) return status === 401 && asksPassword() ? LOGIN : { status };
  throw new LaneproofError(
    code,
    text.replace(/^laneproof: \w+: /, "").trim() || "The lane may not load that address.",
  );
}

/** After a redirect, the address that failed is another. */
function notLoaded({ session }: ToolCall, errorText: string, address: string | undefined): LaneproofError {
  const { failures } = session.lane.traffic;
  const failure = [failures.at(address), failures.lastNavigation].find(
    (one) => one && errorText === `net::${one.error}`,
  );
  return new LaneproofError(
    "UPSTREAM_FAILED",
    `The page did not load (${errorText}). ${failure?.message ?? "Check the address."}`,
  );
}

/** The network door's code for each request that it refuses from now on. No server can send that header. */
function followRefusals(call: ToolCall, pageId: string): ReadonlyMap<string, string> {
  const refusals = new Map<string, string>();
  call.listen(pageId, ({ method, params }) => {
    if (method !== "Network.responseReceivedExtraInfo") return;
    const code = params.headers[CODE_HEADER];
    if (code !== undefined) refusals.set(params.requestId, code);
  });
  call.send("Network.enable", NO_BUFFERS).catch(alreadyGone);
  return refusals;
}

/** Call it before a page is let go on to another address. The function that it returns waits until that has loaded. */
export function followLeaving(call: ToolCall, pageId: string): () => Promise<object> {
  const { browser } = call.session.lane;
  const committed = new Promise<void>((resolve) => {
    const onCommit = (id: string): void => (id === pageId ? resolve() : undefined);
    browser.on("committed", onCommit);
    call.atEnd(() => browser.off("committed", onCommit));
  });
  // The address may turn out to be a download, which leaves the page where it is.
  return async () =>
    (await within(LOAD_MS, committed)) === "late" ? {} : { status: (await loaded(call)).status };
}

/** Resolves when the page or one of its frames has next navigated, or has given up. */
function arrival(call: ToolCall, pageId: string): Promise<Arrival> {
  const errors = new Map<string, string>();
  return new Promise((resolve) => {
    let begun: string | undefined;
    call.listen(pageId, ({ method, params }) => {
      if (method === "Page.frameStartedNavigating" && /^history/i.test(params.navigationType))
        begun ??= params.frameId;
      else if (method === "Network.loadingFailed") errors.set(params.requestId, params.errorText);
      else if (method === "Page.frameNavigated" && params.frame.id === pageId)
        resolve({ loaderId: params.frame.loaderId, errorText: errors.get(params.frame.loaderId) });
      else if (method === "Page.navigatedWithinDocument" && params.navigationType !== "historyApi")
        resolve({});
      else if (method === "Page.frameStoppedLoading" && params.frameId === begun) resolve({});
    });
  });
}

/** Polls the page: its load events reach only a session that the old document had answered (Chromium 156). */
async function loaded(call: ToolCall): Promise<LoadState> {
  // In this form the causes take it for reading, and do not put what the page sends as it loads down to a script.
  const source = loadState.toString().replace(/^function [\w$]+/, "function ");
  const evaluation = { expression: `{ const getState = ${source}; getState() }`, returnByValue: true };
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
