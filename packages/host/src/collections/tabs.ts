import { LaneproofError, type OpenTab } from "@laneproof/core";
import type { Lane } from "../lane/lane.ts";
import { alreadyGone } from "../runtime/deadline.ts";

/** One open tab. The browser process answers this, so no script of the page runs, and a hung page cannot delay it. */
export async function openTab({ browser, presentation }: Lane, id: string): Promise<OpenTab> {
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

export async function openTabs(lane: Lane): Promise<OpenTab[]> {
  const tabs = await Promise.all(
    lane.browser.pages().map(({ targetId }) => openTab(lane, targetId).catch(alreadyGone)),
  );
  return tabs.filter((tab) => tab !== undefined);
}
