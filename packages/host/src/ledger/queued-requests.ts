import { type Cause, isReadMethod } from "@laneproof/core";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { type CdpEvent, NO_BUFFERS } from "../browser/pipe.ts";
import type { Causes } from "../causes/causes.ts";
import { alreadyGone } from "../runtime/deadline.ts";

/** For each page. */
const MOST_FOLLOWED = 2000;

/** For each of a page's unfinished requests: its origin while it waits, and nothing if it has left or only reads. */
type PageRequests = Map<string, string | undefined>;

/**
 * Counts the requests that may change something and are still in the browser. Chromium opens at most six HTTP/1.1 connections to
 * an origin, and each held request keeps one, so the seventh does not reach the door until one of them is decided.
 */
export class QueuedRequests {
  readonly #causes: Causes;
  readonly #mayHold: () => boolean;
  readonly #pages = new Map<string, PageRequests>();
  #browser: LaneBrowser | undefined;

  constructor(causes: Causes, mayHold: () => boolean) {
    this.#causes = causes;
    this.#mayHold = mayHold;
  }

  follow(browser: LaneBrowser): void {
    this.#browser = browser;
    const consider = (): void => (this.#mayHold() ? this.watchPages() : undefined);
    browser.on("started", consider);
    browser.on("committed", (page) => {
      this.#pages.get(page)?.clear();
      consider();
    });
    browser.on("destroyed", (page) => this.#pages.delete(page));
    browser.on("page-event", (page, event) => note(this.#pages.get(page), event));
    consider();
  }

  watchPages(): void {
    for (const [page, session] of this.#browser?.pageSessions ?? []) {
      if (this.#pages.has(page)) continue;
      this.#pages.set(page, new Map());
      session.send("Network.enable", NO_BUFFERS).catch(alreadyGone);
    }
  }

  /** Of one origin, or of all. */
  count(origin?: string): number {
    let count = 0;
    for (const requests of this.#pages.values())
      for (const to of requests.values()) if (to !== undefined && to === (origin ?? to)) count++;
    return count;
  }

  /** A held request has been decided. One that waited behind it comes next, and must not pass for the page's own. */
  makesWay(origin: string, cause: Cause): void {
    if (this.count(origin) > 0) this.#causes.answered(cause);
  }
}

function note(requests: PageRequests | undefined, { method, params }: CdpEvent): void {
  if (requests === undefined) return;
  if (method === "Network.loadingFinished" || method === "Network.loadingFailed") {
    requests.delete(params.requestId);
  } else if (method === "Network.requestWillBeSentExtraInfo" || method === "Network.responseReceived") {
    // The first comes once the request has a connection, at times before `requestWillBeSent`.
    requests.set(params.requestId, undefined);
  } else if (method === "Network.requestWillBeSent" && !requests.has(params.requestId)) {
    const { method: verb, url } = params.request;
    requests.set(params.requestId, isReadMethod(verb) ? undefined : URL.parse(url)?.origin);
  }
  if (requests.size > MOST_FOLLOWED) requests.delete(requests.keys().next().value ?? "");
}
