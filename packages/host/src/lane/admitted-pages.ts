import { hasOrigin, type OriginPattern } from "@laneproof/core";
import { REFUSAL_HOST, refusedOriginOf } from "../http/confinement.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";
import { clearCaches } from "./lost-origins.ts";
import type { LaneParts } from "./parts.ts";

const PREPARE_MS = 5000;

/**
 * Call it before `patterns` are admitted. The function that it gives loads the pages which show a refusal of one of them.
 * That is a new GET, whatever was refused.
 */
export function refusedPages(
  { browser, origins }: Pick<LaneParts, "browser" | "origins">,
  patterns: readonly OriginPattern[],
): () => Promise<void> {
  const refused = browser.pages().flatMap(({ targetId, url }) => {
    const shown = URL.parse(url);
    const address = (shown?.hostname === REFUSAL_HOST ? refusedOriginOf(shown) : url) ?? "";
    return hasOrigin(patterns, address) && !origins.mayVisit(address) ? [{ targetId, address }] : [];
  });
  return async () => {
    if (refused.length === 0) return;
    // What was cached as a resource is marked as a download.
    await within(PREPARE_MS, clearCaches(browser).catch(alreadyGone));
    for (const { targetId, address } of refused) {
      const load = async (url: string): Promise<unknown> =>
        browser.pageSessions.get(targetId)?.send("Page.navigate", { url }).catch(alreadyGone);
      // With a fragment, a navigation to the same address would only scroll.
      if (address.includes("#")) await load("about:blank");
      void load(address);
    }
  };
}
