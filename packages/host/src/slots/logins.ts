import { LaneproofError, type Origin } from "@laneproof/core";
import { type Cookie, cookiesFor } from "../browser/contexts/cookie-scope.ts";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { CdpSession } from "../browser/pipe.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";

const COPY_MS = 30_000;

/** The cookies and localStorage of some origins. They exist only in memory, on their way to a fresh lane. */
export interface Logins {
  readonly cookies: readonly Cookie[];
  readonly storage: ReadonlyMap<Origin, readonly string[][]>;
}

export async function readLogins(browser: LaneBrowser, origins: readonly Origin[]): Promise<Logins> {
  const storage = new Map<Origin, string[][]>();
  await atEach(browser, origins, async (session, origin) => {
    storage.set(origin, (await session.send("DOMStorage.getDOMStorageItems", storageOf(origin))).entries);
  });
  const urls = origins.map((origin) => new URL(origin));
  return { cookies: await cookiesFor(browser, browser.mainContextId, urls), storage };
}

export async function writeLogins(browser: LaneBrowser, { cookies, storage }: Logins): Promise<void> {
  await browser.root.send("Storage.setCookies", {
    ...browser.scope(browser.mainContextId),
    cookies: cookies.map((cookie) => ({ ...cookie, expires: cookie.session ? undefined : cookie.expires })),
  });
  const filled = [...storage].filter(([, items]) => items.length > 0).map(([origin]) => origin);
  await atEach(browser, filled, async (session, origin) => {
    const writes = (storage.get(origin) ?? []).map(([key = "", value = ""]) =>
      session.send("DOMStorage.setDOMStorageItem", { ...storageOf(origin), key, value }),
    );
    await Promise.all(writes);
  });
}

function storageOf(origin: Origin): { storageId: { storageKey: string; isLocalStorage: true } } {
  return { storageId: { storageKey: `${origin}/`, isLocalStorage: true } };
}

/**
 * Chromium opens an origin's localStorage only to a page of that origin. So a page that no client sees visits each, and the
 * host fulfils the request itself: no request leaves, and no script of the site runs.
 */
async function atEach(
  browser: LaneBrowser,
  origins: readonly Origin[],
  work: (session: CdpSession, origin: Origin) => Promise<void>,
): Promise<void> {
  if (origins.length === 0) return;
  const own = await browser.chromium.pipe.browserSession();
  const visit = async (): Promise<void> => {
    const session = await own.attach(await browser.newHiddenPage(own));
    session.onEvent = (event) => {
      if (event.method !== "Fetch.requestPaused") return;
      const responseHeaders = [{ name: "content-type", value: "text/plain" }];
      const empty = { requestId: event.params.requestId, responseCode: 200, responseHeaders, body: "" };
      session.send("Fetch.fulfillRequest", empty).catch(alreadyGone);
    };
    await session.send("Network.enable");
    await session.send("Network.setBypassServiceWorker", { bypass: true });
    await session.send("Fetch.enable");
    for (const origin of origins) {
      await session.send("Page.navigate", { url: `${origin}/` });
      await work(session, origin);
    }
  };
  try {
    if ((await within(COPY_MS, visit())) === "late") throw new Error("The page did not answer.");
  } catch (cause) {
    throw new LaneproofError(
      "BROWSER_FAILED",
      "The slot's logins could not be copied. Open the lane again.",
      { cause },
    );
  } finally {
    await own.detach();
  }
}
