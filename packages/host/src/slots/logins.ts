import {
  type Denial,
  denialOf,
  formatOriginPattern,
  ownsCookie,
  hasOrigin,
  isLoopbackHost,
  LaneproofError,
  type Origin,
  originOf,
  type OriginPattern,
} from "@laneproof/core";
import type { Cookie } from "../browser/contexts/cookie-scope.ts";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { CdpSession } from "../browser/pipe.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";

const COPY_MS = 30_000;

/** The cookies and localStorage of some origins. They exist only in memory, on their way to a fresh lane. */
export interface Logins {
  readonly cookies: readonly Cookie[];
  readonly storage: ReadonlyMap<Origin, readonly string[][]>;
}

/** `visited` are the origins that may have localStorage under a wildcard, beside the hosts that have cookies. */
export async function readLogins(
  browser: LaneBrowser,
  patterns: readonly OriginPattern[],
  deny: readonly Denial[],
  visited: readonly string[],
): Promise<Logins> {
  // Chromium counts loopback as secure.
  const secure = patterns.filter(({ protocol, host }) => protocol === "https:" || isLoopbackHost(host));
  const cookies = (await allCookies(browser)).filter(
    (cookie) =>
      !cookie.partitionKeyOpaque &&
      ownsCookie({ listed: cookie.secure ? secure : patterns, open: [], deny }, cookie),
  );
  const ofCookies = cookies.flatMap(({ domain, sourcePort }) =>
    ["http", "https"].map((scheme) => `${scheme}://${domain.replace(/^\./, "")}:${sourcePort}`),
  );
  const candidates = [
    ...patterns.map((one) => formatOriginPattern({ ...one, private: undefined })),
    ...visited,
    ...ofCookies,
  ];
  const origins = candidates
    .filter((address) => !address.includes("*") && hasOrigin(patterns, address))
    .flatMap((address) => originOf(new URL(address)) ?? [])
    .filter((origin) => !denialOf(deny, origin));
  const storage = new Map<Origin, string[][]>();
  await atEach(browser, [...new Set(origins)], async (items, origin) => {
    storage.set(origin, await items.all());
  }).catch(notCopied);
  return { cookies, storage };
}

export async function allCookies(browser: LaneBrowser): Promise<Cookie[]> {
  return (await browser.root.send("Storage.getCookies", browser.scope(browser.mainContextId))).cookies;
}

export async function writeLogins(browser: LaneBrowser, { cookies, storage }: Logins): Promise<void> {
  await browser.root.send("Storage.setCookies", {
    ...browser.scope(browser.mainContextId),
    cookies: cookies.map((cookie) => ({ ...cookie, expires: cookie.session ? undefined : cookie.expires })),
  });
  const filled = [...storage].filter(([, items]) => items.length > 0).map(([origin]) => origin);
  await atEach(browser, filled, async (items, origin) => {
    await Promise.all((storage.get(origin) ?? []).map(([key = "", value = ""]) => items.set(key, value)));
  }).catch(notCopied);
}

function notCopied(cause: unknown): never {
  throw new LaneproofError("BROWSER_FAILED", "The slot's logins could not be copied. Open the lane again.", {
    cause,
  });
}

/** One origin's localStorage. */
interface StoredItems {
  all(): Promise<string[][]>;
  set(key: string, value: string): Promise<unknown>;
  remove(key: string): Promise<unknown>;
}

function itemsOf(session: CdpSession, origin: Origin): StoredItems {
  const storageId = { storageKey: `${origin}/`, isLocalStorage: true };
  return {
    all: async () => (await session.send("DOMStorage.getDOMStorageItems", { storageId })).entries,
    set: (key, value) => session.send("DOMStorage.setDOMStorageItem", { storageId, key, value }),
    remove: (key) => session.send("DOMStorage.removeDOMStorageItem", { storageId, key }),
  };
}

/**
 * Chromium opens an origin's localStorage only to a page of that origin. So a page that no client sees visits each, and the
 * host fulfils the request itself: no request leaves, and no script of the site runs.
 */
export async function atEach(
  browser: LaneBrowser,
  origins: readonly Origin[],
  work: (items: StoredItems, origin: Origin) => Promise<void>,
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
      await work(itemsOf(session, origin), origin);
    }
  };
  try {
    if ((await within(COPY_MS, visit())) === "late") throw new Error("The page did not answer.");
  } finally {
    await own.detach();
  }
}
