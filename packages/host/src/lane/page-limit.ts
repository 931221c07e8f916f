import { LaneproofError } from "@laneproof/core";
import { alreadyGone } from "../deadline.ts";
import { LIMITS } from "../limits.ts";
import type { LaneParts } from "./lane.ts";

const CLOSE_MS = 30_000;

export function tooManyPages(): LaneproofError {
  return new LaneproofError("LIMIT", `A lane has at most ${LIMITS.pages} pages. Close one first.`);
}

/**
 * A client that asks for a page too many is refused. Chromium asks nobody before a script, a link or a service worker
 * opens one, so such a page is closed as it comes.
 */
export function closeSurplusPages({ browser, tenure, journal }: LaneParts): void {
  const closing = new Set<string>();
  browser.on("destroyed", (targetId) => closing.delete(targetId));
  browser.on("created", ({ type, targetId, openerId }) => {
    if (type !== "page" || browser.pages().length - closing.size <= LIMITS.pages) return;
    // A handoff opens a page in the place of one that it is about to close.
    if (openerId === undefined && tenure.state.kind === "vacant") return;
    closing.add(targetId);
    browser.close([targetId], CLOSE_MS).catch(alreadyGone);
    const { code, message } = tooManyPages();
    journal.refused(tenure.state.epoch, { door: "command", code, subject: "window", message });
  });
}
