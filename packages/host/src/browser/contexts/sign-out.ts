import { hasCookie, hasOrigin, type OriginPattern } from "@laneproof/core";
import { deleteCookies } from "./cookies.ts";
import type { LaneBrowser } from "./lane-browser.ts";
import { inContext } from "./scrub.ts";

/** The origins that people were admitted to during a lane's takeovers. */
export interface Admissions {
  readonly admitted: readonly OriginPattern[];
  /** The lane's own origins, and its slot's. */
  readonly kept: readonly OriginPattern[];
  /** Every origin to which a request has left while a person had the lane. */
  readonly reached: readonly string[];
}

/**
 * Removes the cookies and storage of the origins that a person was admitted to. What the `kept` origins get of those
 * cookies stays, since that is the login for which the person came. No page of an admitted origin may still run.
 */
export async function signOut(browser: LaneBrowser, { admitted, kept, reached }: Admissions): Promise<void> {
  // Storage is partitioned: an origin that was framed by another site has a key with that top-level site.
  const sites = new Set(reached.flatMap(sitesThatMayHold));
  const keys = reached
    .filter((origin) => hasOrigin(admitted, origin) && !hasOrigin(kept, origin))
    .flatMap((origin) => [`${origin}/`, ...[...sites].map((site) => `${origin}/^0${site}`)]);
  for (const contextId of browser.contextIds) {
    await deleteCookies(
      browser,
      contextId,
      (cookie) =>
        hasCookie(admitted, { domain: cookie.domain }) && !hasCookie(kept, { domain: cookie.domain }),
    );
    if (keys.length === 0) continue;
    await inContext(browser, contextId, async (session) => {
      const storageTypes =
        "local_storage,indexeddb,file_systems,service_workers,cache_storage,storage_buckets";
      // Chromium rejects a key whose top-level site is invalid, or is the origin's own.
      await Promise.allSettled(
        keys.map((storageKey) =>
          session.send("Storage.clearDataForStorageKey", { storageKey, storageTypes }),
        ),
      );
    });
  }
}

/** Every suffix of the host name, since only the public suffix list says which one is the site. */
function sitesThatMayHold(origin: string): string[] {
  const { protocol, hostname } = new URL(origin);
  return hostname.split(".").map((_label, at, labels) => `${protocol}//${labels.slice(at).join(".")}`);
}
