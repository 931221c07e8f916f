import { hasOrigin, LaneproofError } from "@laneproof/core";
import type { Protocol } from "devtools-protocol";
import { inEachDocument, inEachFrame } from "../browser/contexts/frames.ts";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { endWorkers, inContext } from "../browser/contexts/scrub.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";
import type { LaneParts } from "./parts.ts";

const CLOSE_MS = 10_000;

type Parts = Pick<LaneParts, "browser" | "origins" | "grants">;
/** What is needed to look, also for what a handoff that has not begun would lose. */
type Looking = Omit<Parts, "origins"> & { readonly origins: Pick<Parts["origins"], "isLost"> };

/**
 * Clears the HTTP cache and stops pending loads, from which a page could get a document without passing the door. Then
 * returns the targets that show an origin which the lane has lost, and those that do not answer.
 */
export async function targetsOfLostOrigins(parts: Parts): Promise<string[]> {
  const { browser } = parts;
  await clearCaches(browser);
  await Promise.allSettled([...browser.pageSessions.values()].map((page) => page.send("Page.stopLoading")));
  return showingLostOrigins(parts);
}

export async function showingLostOrigins(
  { browser, origins }: Looking,
  except?: readonly string[],
): Promise<string[]> {
  const documents = await inEachFrame(
    browser,
    async (session, { id: frameId, url }) => {
      // An about:blank frame has the origin of whoever opened it, which only its storage key tells.
      const stored = await session.send("Storage.getStorageKeyForFrame", { frameId }).catch(alreadyGone);
      return origins.isLost(url) || origins.isLost(stored?.storageKey ?? "");
    },
    except,
  );
  const others = [...browser.targets.values()].filter(
    ({ type, url }) => type !== "tab" && origins.isLost(url),
  );
  return [...new Set([...documents, ...others.map(({ targetId }) => targetId)])];
}

/**
 * Call it when a running lane loses an origin. It closes every page that has a frame of that origin. A withdrawn grant
 * leaves no more behind than one that a handoff ends, so then pages that hold its scripts close too.
 */
export async function closeLostOrigins(parts: Parts): Promise<void> {
  const forget = parts.origins.forgetLost();
  await endWorkers(parts.browser, ({ type, url }) => type.endsWith("_worker") && parts.origins.isLost(url));
  const withdrawn = parts.grants.all.some(
    ({ access, origin, withdrawnBy }) => access === "visit" && withdrawnBy && parts.origins.isLost(origin),
  );
  const lost = [
    ...(await targetsOfLostOrigins(parts)),
    ...(withdrawn ? await holdingLostResources(parts) : []),
  ];
  if (!(await parts.browser.close([...new Set(lost)], CLOSE_MS)))
    throw new LaneproofError("BROWSER_FAILED", "A page of an origin that the lane has lost did not close.");
  if (withdrawn) await forgetLostPages(parts);
  forget();
}

/** Clears the HTTP cache and the console logs, where pages of lost origins left data. None of those pages may still run. */
export async function forgetLostPages({ browser }: Parts): Promise<void> {
  await clearCaches(browser);
  const sessions = [...browser.pageSessions.values()];
  const logs = sessions.flatMap((page) => [
    page.send("Runtime.discardConsoleEntries"),
    page.send("Log.clear"),
  ]);
  await within(CLOSE_MS, Promise.allSettled(logs));
}

/** Whether a page holds a script, a style or an image that came from a lost origin, and that the lane may not load itself. */
export async function holdsLostResources(parts: Looking, except?: readonly string[]): Promise<boolean> {
  return (await holdingLostResources(parts, except)).length > 0;
}

function holdingLostResources(
  { browser, origins, grants: { terms } }: Looking,
  except?: readonly string[],
): Promise<string[]> {
  const isLost = ({ url }: { url: string }): boolean =>
    origins.isLost(url) && !hasOrigin(terms.resources, url);
  const holds = ({ resources, childFrames = [] }: Protocol.Page.FrameResourceTree): boolean =>
    resources.some(isLost) || childFrames.some(holds);
  return inEachDocument(
    browser,
    async (session) => {
      await session.send("Page.enable");
      return holds((await session.send("Page.getResourceTree")).frameTree);
    },
    except,
  );
}

export async function clearCaches(browser: LaneBrowser): Promise<void> {
  for (const contextId of browser.contextIds)
    await inContext(browser, contextId, (page) => page.send("Network.clearBrowserCache"));
}
