import { LaneproofError, type OpenTab } from "@laneproof/core";
import { alreadyGone } from "../deadline.ts";
import type { LaneParts } from "../lane/lane.ts";

/** One open tab. The browser process answers this, so no script of the page runs, and a hung page cannot delay it. */
export async function openTab({ browser, presentation }: LaneParts, id: string): Promise<OpenTab> {
  // A target's own title falls back to its URL, and its URL may be one that is still loading. The history has neither fault.
  const history = await browser.pageSessions.get(id)?.send("Page.getNavigationHistory").catch(alreadyGone);
  const info = browser.targets.get(id);
  if (info?.type !== "page")
    throw new LaneproofError("UNAVAILABLE", 'This lane has no such tab. "sessions" lists the open ones.');
  const { url, title } = history?.entries[history.currentIndex] ?? { url: info.url, title: "" };
  const group = presentation.groups.get(id);
  return {
    id,
    url: url || "about:blank",
    title,
    ...(group && { group }),
    active: id === presentation.activePageId,
  };
}

export async function openTabs(parts: LaneParts): Promise<OpenTab[]> {
  const tabs = await Promise.all(
    parts.browser.pages().map(({ targetId }) => openTab(parts, targetId).catch(alreadyGone)),
  );
  return tabs.filter((tab) => tab !== undefined);
}
