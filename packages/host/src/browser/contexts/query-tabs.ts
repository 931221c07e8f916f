import type { Chromium } from "../chromium.ts";
import type { TargetInfo } from "../target-watch.ts";

/** What Chromium 156 adds to a target of the type `tab`. */
type TabInfo = TargetInfo & { readonly embedderData?: { readonly tabActive?: boolean } };

const underWay = new WeakMap<Chromium, Promise<TabInfo[]>>();

/**
 * A browser's current pages and tabs. They must be polled: Chromium 156 emits no event when a title changes or a tab is
 * activated. Calls in the same tick share one command.
 */
export function queryTabs(chromium: Chromium): Promise<TabInfo[]> {
  const shared = underWay.get(chromium);
  if (shared) return shared;
  const asked = chromium.pipe.root
    .send("Target.getTargets", { filter: [{ type: "page" }, { type: "tab" }] })
    .then(({ targetInfos }) => targetInfos);
  underWay.set(chromium, asked);
  queueMicrotask(() => underWay.delete(chromium));
  return asked;
}
