import { decideEgress, type LaneTerms, originIn, parseRequest } from "@laneproof/core";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";
import { clearCaches } from "./lost-origins.ts";

const PREPARE_MS = 5000;

/**
 * Call it before a lane may visit an origin. It removes what would keep a navigation there from reaching the door:
 * cached resources, which are marked as downloads, and a refusal page with a fragment, within which a navigation to
 * the same address would only scroll.
 */
export async function prepareToVisit(browser: LaneBrowser, terms: LaneTerms, origin: string): Promise<void> {
  const visit = parseRequest({ method: "GET", url: new URL(origin), purpose: "navigation" });
  // Then its pages are real ones.
  if (decideEgress({ ...terms, rules: [], presets: [] }, visit).kind !== "refused") return;
  const blanked = browser
    .pages()
    .filter(({ url }) => originIn(url) === origin && url.includes("#"))
    .map(async ({ targetId }) =>
      browser.pageSessions.get(targetId)?.send("Page.navigate", { url: "about:blank" }),
    );
  await within(PREPARE_MS, Promise.all([clearCaches(browser), ...blanked])).catch(alreadyGone);
}

/** Call it when a lane may no longer load resources from an origin. A page would get the cached ones without asking. */
export async function forgetResources(browser: LaneBrowser): Promise<void> {
  await within(PREPARE_MS, clearCaches(browser)).catch(alreadyGone);
}
