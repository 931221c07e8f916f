import { hasCookie, hasOrigin, LaneproofError, type OriginPattern } from "@laneproof/core";
import { alreadyGone, within } from "../deadline.ts";
import { deleteCookies } from "./cookies.ts";
import { inEachFrame } from "./frames.ts";
import type { LaneBrowser } from "./lane-browser.ts";
import type { LaneParts } from "./lane.ts";
import { endWorkers, inContext } from "./scrub.ts";

const CLOSE_MS = 10_000;

type Parts = Pick<LaneParts, "browser" | "origins" | "takeover" | "terms" | "premises">;

/**
 * Empties the HTTP cache and ends the loads under way, from which a page could get a document without asking the door.
 * Then gives the targets that show an origin which the lane has lost, and those that do not answer.
 */
export async function targetsOfLostOrigins({ browser, origins }: Parts): Promise<string[]> {
  await clearCaches(browser);
  await Promise.allSettled([...browser.pageSessions.values()].map((page) => page.send("Page.stopLoading")));
  const documents = await inEachFrame(browser, async (session, { id: frameId, url }) => {
    // An about:blank frame has the origin of whoever opened it, which only its storage key tells.
    const stored = await session.send("Storage.getStorageKeyForFrame", { frameId }).catch(alreadyGone);
    return origins.isLost(url) || origins.isLost(stored?.storageKey ?? "");
  });
  const others = [...browser.targets.values()].filter(
    ({ type, url }) => type !== "tab" && origins.isLost(url),
  );
  return [...new Set([...documents, ...others.map(({ targetId }) => targetId)])];
}

/** For when policy takes an origin from a lane that goes on. A page is closed with any such frame in it. */
export async function closeLostOrigins(parts: Parts): Promise<void> {
  const forget = parts.origins.forgetLost();
  await endWorkers(parts.browser, ({ type, url }) => type.endsWith("_worker") && parts.origins.isLost(url));
  if (!(await parts.browser.close(await targetsOfLostOrigins(parts), CLOSE_MS)))
    throw new LaneproofError("BROWSER_FAILED", "A page of an origin that the lane has lost did not close.");
  forget();
}

/** What the pages of lost origins left in the renderers and the cache. None of those pages may still run. */
export async function forgetLostPages({ browser }: Parts): Promise<void> {
  await clearCaches(browser);
  const sessions = [...browser.pageSessions.values()];
  const logs = sessions.flatMap((page) => [
    page.send("Runtime.discardConsoleEntries"),
    page.send("Log.clear"),
  ]);
  await within(CLOSE_MS, Promise.allSettled(logs));
}

/**
 * Removes the cookies and storage of the origins that a person was admitted to. What the lane's own origins get of
 * those cookies stays, since that is the login for which the person came. So does what the slot is bound to.
 */
export async function signOutOfAdmitted(parts: Parts, admitted: readonly OriginPattern[]): Promise<void> {
  const { browser, origins, takeover, terms, premises } = parts;
  const kept = [...terms.allow, ...(premises.binding?.origins ?? []), ...(takeover.current?.admitted ?? [])];
  const reached = [...origins.reachedByPerson];
  // An origin that was framed by another site has its storage under that site's name.
  const sites = new Set(reached.flatMap(sitesThatMayHold));
  const keys = reached
    .filter((origin) => hasOrigin(admitted, origin) && !hasOrigin(kept, origin))
    .flatMap((origin) => [`${origin}/`, ...[...sites].map((site) => `${origin}/^0${site}`)]);
  for (const contextId of browser.contextIds) {
    await deleteCookies(
      browser,
      contextId,
      (cookie) =>
        hasCookie(admitted, { domain: cookie.domain }) && !hasCookie(kept, { domain: cookie.domain }),
    );
    if (keys.length === 0) continue;
    await inContext(browser, contextId, async (session) => {
      const storageTypes =
        "local_storage,indexeddb,file_systems,service_workers,cache_storage,storage_buckets";
      // Chromium refuses a key whose site is none, or is the origin's own.
      await Promise.allSettled(
        keys.map((storageKey) =>
          session.send("Storage.clearDataForStorageKey", { storageKey, storageTypes }),
        ),
      );
    });
  }
}

async function clearCaches(browser: LaneBrowser): Promise<void> {
  for (const contextId of browser.contextIds)
    await inContext(browser, contextId, (page) => page.send("Network.clearBrowserCache"));
}

/** A site is one of the endings of a host's name. Only the public suffix list says which. */
function sitesThatMayHold(origin: string): string[] {
  const { protocol, hostname } = new URL(origin);
  return hostname.split(".").map((_label, at, labels) => `${protocol}//${labels.slice(at).join(".")}`);
}
