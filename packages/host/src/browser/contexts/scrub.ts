import { LaneproofError } from "@laneproof/core";
import { isHttpUrl } from "../../http/web-url.ts";
import { alreadyGone, within } from "../../runtime/deadline.ts";
import type { CdpSession } from "../pipe.ts";
import type { TargetInfo } from "../target-watch.ts";
import { drain } from "./barrier.ts";
import type { LaneBrowser } from "./lane-browser.ts";

const STOP_MS = 2000;
const BLANK_MS = 5000;
const GONE_MS = 10_000;
const RELOAD_MS = 10_000;

/** A page that has been emptied, and the address that it showed. */
interface BlankedPage {
  readonly targetId: string;
  readonly url: string;
}

/**
 * Ends every script in the lane: documents, frames and workers. The network door must be shut throughout,
 * and `arrivals` counts the requests that it has seen. Throws if something cannot be shown to have ended.
 */
export async function scrub(browser: LaneBrowser, arrivals: () => number): Promise<BlankedPage[]> {
  const own = await browser.chromium.pipe.browserSession();
  browser.dismissDialogs();
  await stopScripts(browser, own);
  const pages = await Promise.all(browser.pages().map((page) => blank(browser, page)));
  const kept = new Set(pages.map(({ targetId }) => targetId));
  await endWorkers(browser, ({ type, targetId }) => type !== "tab" && !kept.has(targetId));
  await own.detach();
  if (!(await drain(browser, arrivals))) throw notEnded();
  return pages;
}

/** Removes the lane's service workers, and closes every target that is `unwanted`. */
export async function endWorkers(
  browser: LaneBrowser,
  unwanted: (info: TargetInfo) => boolean = ({ type }) =>
    type === "service_worker" || type === "shared_worker",
): Promise<void> {
  const left = (): TargetInfo[] => [...browser.targets.values()].filter(unwanted);
  // Twice, because a worker can still write to its caches between the first clearing and its termination.
  for (let pass = 0; pass < 2; pass++) {
    for (const contextId of browser.contextIds) await inContext(browser, contextId, removeServiceWorkers);
    if (
      !(await browser.close(
        left().map(({ targetId }) => targetId),
        GONE_MS,
      ))
    )
      throw notEnded();
  }
}

/**
 * Loads each page again. It is a new GET, not a reload, which would send a form's POST a second time.
 * A data: or blob: page stays blank, because its address is the old holder's script.
 */
export async function reload(browser: LaneBrowser, pages: readonly BlankedPage[]): Promise<void> {
  const loads = pages.map(async ({ targetId, url }) => {
    const session = browser.pageSessions.get(targetId);
    if (session === undefined) return;
    await resetHistory(session);
    await session.send("Emulation.setScriptExecutionDisabled", { value: false });
    if (isHttpUrl(url)) await session.send("Page.navigate", { url });
  });
  // A slow server delays its page, not the handoff.
  await within(RELOAD_MS, Promise.allSettled(loads));
}

/** Waits for pending navigations to commit. Chromium acknowledges one before that, and may lose input until then. */
export async function documentsInPlace(browser: LaneBrowser): Promise<void> {
  await within(STOP_MS, browser.pagesAnswered());
}

/** Leaves each page with no earlier entry to go back to. */
export async function forgetHistory(browser: LaneBrowser): Promise<void> {
  await within(STOP_MS, Promise.allSettled([...browser.pageSessions.values()].map(resetHistory)));
}

async function resetHistory(session: CdpSession): Promise<void> {
  // Chromium refuses while a navigation is pending, and that navigation would add the entry again.
  await session.send("Page.resetNavigationHistory").catch(async () => {
    await session.send("Page.stopLoading");
    await session.send("Page.resetNavigationHistory");
  });
}

/** With scripts off, neither a timer nor an unload handler runs, and no page can raise a beforeunload prompt. */
async function stopScripts(browser: LaneBrowser, own: CdpSession): Promise<void> {
  const documents = [...browser.targets.values()].filter(({ type }) => type === "page" || type === "iframe");
  const stops = documents.map(async ({ targetId }) => {
    const session = browser.pageSessions.get(targetId) ?? (await own.attach(targetId));
    // While a navigation is pending, Chromium holds back every command for the page that is still there.
    if (browser.pageSessions.has(targetId)) session.send("Page.stopLoading").catch(alreadyGone);
    await Promise.all([
      session.send("Emulation.setScriptExecutionDisabled", { value: true }),
      session.send("Runtime.terminateExecution"),
    ]);
  });
  await within(STOP_MS, Promise.allSettled(stops));
}

/** A page that will not go blank is replaced by a new one, and closed with the rest. */
async function blank(
  browser: LaneBrowser,
  { targetId, url, browserContextId }: TargetInfo,
): Promise<BlankedPage> {
  const session = browser.pageSessions.get(targetId);
  const emptied = session && (await within(BLANK_MS, goBlank(session).catch(alreadyGone)));
  return { url, targetId: emptied === true ? targetId : await browser.newPage(browserContextId) };
}

async function goBlank(session: CdpSession): Promise<boolean> {
  const { loaderId } = await session.send("Page.navigate", { url: "about:blank" });
  return (await session.send("Page.getFrameTree")).frameTree.frame.loaderId === loaderId;
}

/** A service worker would start again with the next page, and its caches may hold what the old holder put there. */
async function removeServiceWorkers(session: CdpSession): Promise<void> {
  // "*" is not a valid origin, which Chromium 156 takes to mean every origin of the page's context.
  await session.send("Storage.clearDataForOrigin", {
    origin: "*",
    storageTypes: "service_workers,cache_storage",
  });
}

/** Runs `work` on a page of the context, opening one for the purpose if it has none. */
export async function inContext(
  browser: LaneBrowser,
  contextId: string,
  work: (session: CdpSession) => Promise<void>,
): Promise<void> {
  const page = browser.pages().findLast((one) => one.browserContextId === contextId);
  const targetId = page?.targetId ?? (await browser.newPage(contextId));
  const session = browser.pageSessions.get(targetId);
  if (session === undefined || (await within(GONE_MS, work(session))) === "late") throw notEnded();
  if (page === undefined) await browser.close([targetId], GONE_MS);
}

function notEnded(): LaneproofError {
  return new LaneproofError(
    "BROWSER_FAILED",
    "The old holder's scripts could not be ended, so the lane was released instead. Open a new lane.",
  );
}
