import type { CdpEvent, CdpSession } from "../browser/pipe.ts";
import { addressOf } from "../http/web-url.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";

/** How long a busy page may keep a reload waiting. */
const ANSWER_MS = 1000;

/**
 * The entries of one page's history that are a service worker's answer to a form. Loading one again gives the worker the
 * form again, and it may keep that for later, when the network door cannot tell it from a first request.
 */
export class WorkerForms {
  readonly #pageId: string;
  readonly #page: CdpSession;
  /** Each with the loader of its document, which the entries of a document's fragments share. */
  readonly #entries = new Map<number, string>();
  #posting: string | undefined;
  #answered: string | undefined;
  #shown: string | undefined;
  #noted: Promise<unknown> = Promise.resolve();

  constructor(pageId: string, page: CdpSession) {
    this.#pageId = pageId;
    this.#page = page;
  }

  hear({ method, params }: CdpEvent): void {
    if (
      method === "Network.requestWillBeSent" &&
      params.type === "Document" &&
      params.frameId === this.#pageId
    )
      this.#posting = params.request.method === "POST" ? params.loaderId : undefined;
    else if (method === "Network.responseReceived" && params.requestId === this.#posting)
      this.#answered = params.response.fromServiceWorker ? params.loaderId : undefined;
    else if (method === "Page.frameNavigated" && params.frame.id === this.#pageId)
      this.#note(params.frame.loaderId === this.#answered ? this.#answered : undefined);
    // The history API turns an entry into a GET.
    else if (method === "Page.navigatedWithinDocument" && params.frameId === this.#pageId && this.#shown)
      this.#note(params.navigationType === "historyApi" ? undefined : this.#shown);
  }

  /** The address of the form that loading the entry so many steps away would repeat. Zero steps are a reload. */
  async repeatedBy(steps: number): Promise<string | undefined> {
    if (this.#shown === undefined && this.#entries.size === 0) return undefined;
    await within(ANSWER_MS, this.#noted);
    const { currentIndex, entries } = await this.#page.send("Page.getNavigationHistory");
    const entry = entries[currentIndex + steps];
    if (entry === undefined) return undefined;
    const loader = steps === 0 ? this.#shown : this.#entries.get(entry.id);
    const staysInDocument = steps !== 0 && loader === this.#shown;
    return loader === undefined || staysInDocument ? undefined : addressOf(new URL(entry.url));
  }

  #note(loader: string | undefined): void {
    this.#shown = loader;
    if (loader !== undefined || this.#entries.size > 0)
      this.#noted = this.#noteEntry(loader).catch(alreadyGone);
  }

  async #noteEntry(loader: string | undefined): Promise<void> {
    // The page reports a commit before the browser has it in its history. The page's next answer comes after both.
    await this.#page.send("Page.getFrameTree");
    const { currentIndex, entries } = await this.#page.send("Page.getNavigationHistory");
    if (loader !== this.#shown) return;
    for (const id of this.#entries.keys())
      if (!entries.some((one) => one.id === id)) this.#entries.delete(id);
    const { id = -1 } = entries[currentIndex] ?? {};
    if (loader === undefined) this.#entries.delete(id);
    else this.#entries.set(id, loader);
  }
}
