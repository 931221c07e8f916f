import {
  type Content,
  LaneproofError,
  type Outgoing,
  type SentRequest,
  withoutValues,
} from "@laneproof/core";
import { isHttpUrl } from "../http/web-url.ts";
import type { Lane } from "../lane/lane.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { unlessAborted } from "../runtime/signals.ts";

const CLOSE_MS = 10_000;
const MOST_REQUESTS_LISTED = 200;

/** The tabs that one restore opens, and the requests that leave meanwhile. It touches no other tab. */
export class TabOpener {
  readonly pageIds: string[] = [];
  readonly sent: SentRequest[] = [];
  readonly #lane: Lane;
  readonly #content: Content;
  readonly #signal: AbortSignal;
  /** The lane's expected count of tab activations, if only this restore has made any. */
  #activations: number;
  readonly #note = (request: Outgoing): void => this.#noteRequest(request);

  constructor(lane: Lane, content: Content, activations: number, signal: AbortSignal) {
    this.#lane = lane;
    this.#content = content;
    this.#signal = signal;
    this.#activations = activations;
    lane.traffic.departures.on("left", this.#note);
  }

  /** One tab at a time. `recheck` throws unless the restore may go on to, or stay at, that address. */
  async open(recheck: (url: string) => void): Promise<void> {
    const { presentation } = this.#lane;
    const check = (url: string): void => {
      this.#signal.throwIfAborted();
      recheck(url);
      this.#requireUndisturbed();
    };
    for (const { url } of this.#content.tabs) {
      check(url);
      const pageId = await this.#blankTab();
      check(url);
      check(await unlessAborted(this.#commit(pageId, url), this.#signal));
    }

    this.#activations++;
    await presentation.activate(this.pageIds[this.#content.activeIndex] ?? "");
    for (const { url } of this.#content.tabs) check(url);
    this.#content.tabs.forEach(({ group }, at) => presentation.group(this.pageIds.slice(at, at + 1), group));
  }

  /** Closes the tabs that this restore made. Gives those that would not close. */
  async rollBack(): Promise<string[]> {
    const { browser } = this.#lane;
    await browser.close(this.pageIds, CLOSE_MS);
    return this.pageIds.filter((id) => browser.targets.has(id));
  }

  end(): void {
    this.#lane.traffic.departures.off("left", this.#note);
  }

  /** Not abortable: a tab that appeared after the rollback would never be closed. */
  async #blankTab(): Promise<string> {
    const { browser } = this.#lane;
    const { targetId } = await browser.root.send("Target.createTarget", {
      url: "about:blank",
      background: true,
      ...browser.scope(browser.mainContextId),
    });
    this.pageIds.push(targetId);
    await browser.paused.get(targetId);
    return targetId;
  }

  /** Resolves once the tab has its document, with the address at which any redirects have ended. */
  async #commit(pageId: string, url: string): Promise<string> {
    const session = this.#lane.browser.pageSessions.get(pageId);
    const started = await session?.send("Page.navigate", { url }).catch(alreadyGone);
    // An error page, as for a server that is down, is still that tab's document. A download or a closed tab has none.
    const loads = started !== undefined && started.errorText !== "net::ERR_ABORTED";
    // Chromium holds a page's commands back until its navigation has committed, so this answer comes after that.
    const tree = loads ? await session?.send("Page.getFrameTree").catch(alreadyGone) : undefined;
    const at = tree?.frameTree.frame.unreachableUrl ?? tree?.frameTree.frame.url ?? "";
    if (isHttpUrl(at)) return at;
    throw interrupted(`Tab ${this.pageIds.length} did not load a page.`);
  }

  /** Compares the count of activations, not the active tab: somebody may have switched away and back. */
  #requireUndisturbed(): void {
    const { presentation, browser } = this.#lane;
    if (presentation.activations !== this.#activations)
      throw interrupted("Somebody else activated a tab meanwhile.");
    if (!this.pageIds.every((id) => browser.targets.has(id)))
      throw interrupted("Somebody else closed one of the new tabs.");
  }

  #noteRequest({ method, url, purpose }: Outgoing): void {
    const tab = this.pageIds.length;
    const own = purpose === "navigation" && this.#content.tabs[tab - 1]?.url.replace(/#.*/s, "") === url.href;
    if (own || this.sent.length < MOST_REQUESTS_LISTED)
      this.sent.push({ method, url: withoutValues(url), ...(own && { tab }) });
  }
}

export function interrupted(why: string): LaneproofError {
  return new LaneproofError("RESTORE_INTERRUPTED", why);
}
