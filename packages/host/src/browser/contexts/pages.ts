import { LaneproofError } from "@laneproof/core";
import type { CdpSession } from "../pipe.ts";
import type { LaneBrowser } from "./lane-browser.ts";
import { PageQueue, type PageSize } from "./page-queue.ts";

/** One error for an unknown page, a closed page and another lane's page, so that they cannot be told apart. */
export function noSuchPage(): LaneproofError {
  return new LaneproofError(
    "UNAVAILABLE",
    'This lane has no such page: it is closed, or was never here. "pages" lists the open ones, and "navigate" connects again.',
  );
}

/** Pointer and capture work on a lane's pages, shown or not. A page's id is its CDP target id. */
export class Pages {
  readonly #browser: LaneBrowser;
  readonly #queues = new Map<string, PageQueue>();

  constructor(browser: LaneBrowser) {
    this.#browser = browser;
    browser.on("destroyed", (pageId) => {
      this.#queues.get(pageId)?.close(noSuchPage());
      this.#queues.delete(pageId);
    });
  }

  /** How many pages have a queue. */
  get size(): number {
    return this.#queues.size;
  }

  /**
   * Queues `work` for the page, which is kept awake, on the host's own session. Once `signal` aborts, this rejects with its
   * reason and the queue moves on: work that has not started never does.
   */
  async run<Result>(
    pageId: string,
    work: (session: CdpSession) => Promise<Result>,
    signal: AbortSignal,
  ): Promise<Result> {
    return this.#queueOf(pageId).run(work, signal);
  }

  /** Sets the size at which a presentation wants the page, or with `undefined` gives the page its own size back. */
  async resize(pageId: string, size: PageSize | undefined): Promise<void> {
    return this.#queueOf(pageId).resize(size);
  }

  /** Keeps a hidden page painting and focused between actions, until the returned function is called. */
  keepAwake(pageId: string): () => void {
    return this.#queueOf(pageId).keepAwake();
  }

  #queueOf(pageId: string): PageQueue {
    const session = this.#browser.pageSessions.get(pageId);
    if (session === undefined) throw noSuchPage();
    const queue = this.#queues.get(pageId) ?? new PageQueue(session);
    this.#queues.set(pageId, queue);
    return queue;
  }
}
