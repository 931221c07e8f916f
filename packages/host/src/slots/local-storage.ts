import { EventEmitter } from "node:events";
import type { Chromium } from "../browser/chromium.ts";
import { closeTargets } from "../browser/closing.ts";
import type { CdpSession } from "../browser/pipe.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";

const COMMIT_MS = 10_000;

/**
 * Closes the profile's pages, and waits until the storage process has written localStorage. On exit, Chromium 156 waits for
 * the process that writes cookies, but gives this one only a moment. No command forces a flush, so data that a renderer
 * still holds after its page has closed depends on that moment.
 */
export async function commitLocalStorage(chromium: Chromium): Promise<void> {
  await within(COMMIT_MS, commit(chromium).catch(alreadyGone));
}

async function commit({ pipe, targets, defaultContextId }: Chromium): Promise<void> {
  // From here on the context belongs to no lane, so no client sees the page below.
  targets.unassign(defaultContextId);
  const own = await pipe.browserSession();
  const blank = { url: "about:blank", background: true };
  // Chromium may refuse a hidden page when it has no other.
  const { targetId } = await own
    .send("Target.createTarget", { ...blank, hidden: true })
    .catch(() => own.send("Target.createTarget", blank));
  const session = await own.attach(targetId);

  // An origin's writes are queued for the disk once its last page has gone.
  await closePagesBut(targetId, own);
  // This waits in that same queue. Twice, because the first may run before the storage process learns that the pages have
  // closed.
  for (let pass = 0; pass < 2; pass++)
    await session.send("Storage.clearDataForOrigin", {
      origin: "https://unused.invalid",
      storageTypes: "local_storage",
    });
}

async function closePagesBut(kept: string, own: CdpSession): Promise<void> {
  const pages = new Set<string>();
  const events = new EventEmitter();
  own.onEvent = ({ method, params }) => {
    if (method === "Target.targetCreated") pages.add(params.targetInfo.targetId);
    if (method === "Target.targetDestroyed" && pages.delete(params.targetId)) events.emit("destroyed");
  };
  // This emits `targetCreated` for every existing page before it replies.
  await own.send("Target.setDiscoverTargets", { discover: true, filter: [{ type: "page" }] });
  await closeTargets(own, events, () => [...pages].filter((id) => id !== kept), COMMIT_MS);
}
