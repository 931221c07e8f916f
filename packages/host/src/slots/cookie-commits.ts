import { setTimeout as delay } from "node:timers/promises";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { alreadyGone } from "../runtime/deadline.ts";

const EVERY_MS = 250;

/**
 * Chromium 156 writes cookies to disk every 30 s, so a crash would lose a fresh login. It also writes them after any deletion, even
 * of nothing, and that costs nothing when none has changed. So this deletes nothing, repeatedly, while the browser runs.
 */
export function keepCommittingCookies(browser: LaneBrowser): void {
  const { pipe, defaultContextId } = browser.chromium;
  // Only a page's session can ask for it.
  const commit = (): Promise<unknown> | undefined => {
    const page = browser.pages().find(({ browserContextId }) => browserContextId === defaultContextId);
    return browser.pageSessions
      .get(page?.targetId ?? "")
      ?.send("Storage.clearDataForOrigin", { origin: "https://unused.invalid", storageTypes: "cookies" });
  };
  void (async (): Promise<void> => {
    while (!pipe.root.ended) {
      await commit()?.catch(alreadyGone);
      await delay(EVERY_MS, undefined, { ref: false });
    }
  })();
}
