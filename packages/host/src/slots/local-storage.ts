import { setTimeout as pause } from "node:timers/promises";
import type { Chromium } from "../browser/chromium.ts";
import { alreadyGone, within } from "../deadline.ts";

const COMMIT_MS = 10_000;
const LOOK_MS = 20;
/** Longer than Chromium gives a hung page to close, so that asking again never restarts that wait. */
const ASK_AGAIN_MS = 750;

/**
 * Closes the profile's pages, and waits until the process that writes localStorage has caught up. When it exits,
 * Chromium 156 waits for the one that writes cookies, but gives this one only a moment. No command forces a write,
 * so what a page's process still holds after its page has gone depends on that moment.
 */
export async function commitLocalStorage(chromium: Chromium): Promise<void> {
  await within(COMMIT_MS, commit(chromium).catch(alreadyGone));
}

async function commit({ pipe, targets, defaultContextId }: Chromium): Promise<void> {
  // From here on the profile is nobody's lane, so no client hears of the page below.
  targets.unassign(defaultContextId);
  const own = await pipe.browserSession();
  const blank = { url: "about:blank", background: true };
  // Chromium may refuse a hidden page when it has no other.
  const { targetId } = await own
    .send("Target.createTarget", { ...blank, hidden: true })
    .catch(() => own.send("Target.createTarget", blank));
  const session = await own.attach(targetId);

  // An origin's writes are queued for the disk once its last page has gone.
  for (let askedAt = -Infinity; ; await pause(LOOK_MS)) {
    const { targetInfos } = await own.send("Target.getTargets", { filter: [{ type: "page" }] });
    const pages = targetInfos.filter((page) => page.targetId !== targetId);
    if (pages.length === 0) break;
    if (performance.now() - askedAt < ASK_AGAIN_MS) continue;
    askedAt = performance.now();
    for (const page of pages) own.send("Target.closeTarget", { targetId: page.targetId }).catch(alreadyGone);
  }
  // This waits in that same queue. Twice, because the first may overtake the news that the pages have gone.
  for (let pass = 0; pass < 2; pass++)
    await session.send("Storage.clearDataForOrigin", {
      origin: "https://unused.invalid",
      storageTypes: "local_storage",
    });
}
