import { EventEmitter, on } from "node:events";
import type { CdpEvent } from "../browser/pipe.ts";

const MOST_REQUESTS = 1000;

interface Pending {
  readonly pageId: string;
  readonly frameId: string | undefined;
  readonly url: string;
}

/**
 * The pages on which Chromium's password prompt is open, and drops all input. No event reports the prompt or its 401.
 * But the network door has passed that 401 on, and the page's request does not end.
 */
export class OpenPrompts {
  readonly #pending = new Map<string, Pending>();
  readonly #challenged = new Set<string>();
  readonly #changes = new EventEmitter().setMaxListeners(0);

  /** The browser has been given a 401 for this address. */
  challenged(url: URL): void {
    if (this.#challenged.size >= MOST_REQUESTS) this.#challenged.clear();
    this.#challenged.add(url.href);
  }

  isOpenOn(pageId: string | undefined): boolean {
    return [...this.#pending.values()].some((one) => one.pageId === pageId && this.#challenged.has(one.url));
  }

  /** Resolves once the page has no prompt, as when a client has answered it. */
  async closedOn(pageId: string | undefined, signal: AbortSignal): Promise<void> {
    for await (const _ of on(this.#changes, "ended", { signal })) if (!this.isOpenOn(pageId)) return;
  }

  hear(pageId: string, { method, params }: CdpEvent): void {
    if (method === "Network.requestWillBeSent" && params.request.url.startsWith("http")) {
      const url = params.request.url.replace(/^(https?:\/\/)[^/]*@/, "$1");
      this.#pending.set(params.requestId, { pageId, frameId: params.frameId, url });
      const [oldest = ""] = this.#pending.keys();
      if (this.#pending.size > MOST_REQUESTS) this.#end(oldest);
    } else if (
      method === "Network.responseReceived" ||
      method === "Network.loadingFinished" ||
      method === "Network.loadingFailed"
    )
      this.#end(params.requestId);
    // A request whose document has gone gets no further event.
    else if (method === "Page.frameNavigated") this.forget(params.frame.id);
    else if (method === "Page.frameDetached") this.forget(params.frameId);
  }

  /** Forgets the requests of a frame, or of a page and all its frames. */
  forget(id: string): void {
    for (const [requestId, { pageId, frameId }] of this.#pending)
      if (pageId === id || frameId === id) this.#end(requestId);
  }

  #end(requestId: string): void {
    const request = this.#pending.get(requestId);
    this.#pending.delete(requestId);
    if (request && this.#challenged.delete(request.url)) this.#changes.emit("ended");
  }
}
