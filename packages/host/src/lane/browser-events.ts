import { drain } from "../browser/contexts/barrier.ts";
import { tooManyPages } from "../browser/contexts/lane-browser.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { LIMITS } from "../runtime/limits.ts";
import type { LaneClients } from "./clients.ts";
import type { LaneNews } from "./news.ts";
import type { LaneParts } from "./parts.ts";

const CLOSE_MS = 30_000;

/** Passes the browser's events on to the lane's other parts, and into its history. */
export function followBrowser(parts: LaneParts, clients: LaneClients, news: LaneNews): void {
  const { browser, history, lease, kept, gate } = parts;
  closeSurplusPages(parts, news);
  kept.follow(
    browser,
    () => drain(browser, () => gate.arrivals.writes),
    (until) => clients.hold(until),
  );
  parts.causes.follow(browser);
  browser.on("committed", (_page, url) => parts.outcomes.committed(url));
  browser.on("dialog", () => clients.dismissUnattendedDialogs());
  browser.downloads.on("landed", (download) =>
    history.add(lease.state.epoch, { kind: "downloaded", ...download }),
  );
  browser.downloads.watchUnannounced((guid) => browser.cancelDownload(guid));
  browser.downloads.on("limited", ({ code, message }) =>
    history.refused(lease.state.epoch, { door: "command", code, subject: "download", message }),
  );
  browser.downloads.on("refused", ({ code, message }) => {
    history.refused(lease.state.epoch, {
      door: "command",
      code,
      subject: "download",
      needs: "downloads",
      message,
    });
  });
}

/**
 * The command door refuses a page over the limit, but a script, a link or a service worker opens one without asking. Such a
 * page is closed as soon as it appears.
 */
function closeSurplusPages({ browser, lease, history }: LaneParts, news: LaneNews): void {
  const closing = new Set<string>();
  browser.on("destroyed", (targetId) => closing.delete(targetId));
  browser.on("created", ({ type, targetId, openerId }) => {
    if (type !== "page" || browser.pages().length - closing.size <= LIMITS.pages) return;
    // A handoff opens a page in the place of one that it is about to close.
    if (openerId === undefined && lease.state.kind === "vacant") return;
    closing.add(targetId);
    browser.close([targetId], CLOSE_MS).catch(alreadyGone);
    const { code, message } = tooManyPages();
    history.refused(lease.state.epoch, { door: "command", code, subject: "window", message });
    news.refused("a new window", { code, message });
  });
}
