import { setTimeout as delay } from "node:timers/promises";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { queryTabs } from "../browser/contexts/query-tabs.ts";

const POLL_MS = 100;

interface Counter {
  readonly activations: number;
  readonly activePageId: string | undefined;
  noteActivation(targetId: string): void;
}

/**
 * Counts the tabs that a person brings to the front in a headed window, until the lane's browser has gone. That has to be
 * polled, so a switch away and back between two polls is missed.
 */
export function watchTabStrip(browser: LaneBrowser, counter: Counter): void {
  const watch = async (): Promise<void> => {
    let before = new Map<string, boolean>();
    while (browser.contextIds.size > 0) {
      const counted = counter.activations;
      const tabs = (await queryTabs(browser.chromium)).filter(
        (info) => info.type === "tab" && browser.targets.has(info.targetId),
      );
      const raised = tabs.find((tab) => tab.embedderData?.tabActive && before.get(tab.targetId) === false);
      // A tab also comes to the front when the host asks for it, or when the one before it closes.
      const known = browser.targets.get(counter.activePageId ?? "");
      const byHost = counter.activations !== counted || raised?.url === known?.url;
      const byClosing = [...before].some(([id, front]) => front && !tabs.some((tab) => tab.targetId === id));
      // A tab's target does not name its page, so the two are matched by address.
      if (raised && !byHost && !byClosing)
        counter.noteActivation(
          browser.pages().find(({ url }) => url === raised.url)?.targetId ?? raised.targetId,
        );
      before = new Map(tabs.map((tab) => [tab.targetId, tab.embedderData?.tabActive === true]));
      await delay(POLL_MS, undefined, { ref: false });
    }
  };
  // It fails only once Chromium has exited.
  watch().catch(() => undefined);
}
