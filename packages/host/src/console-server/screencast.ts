import type { Frame } from "@laneproof/core";
import type { CdpEvent, CdpSession } from "../browser/pipe.ts";
import { alreadyGone } from "../runtime/deadline.ts";

const QUIET_MS = 250;
/** With so many frames not yet acknowledged, Chromium may drop the next. */
const BURST_FRAMES = 2;

/**
 * The pictures of a page, as it paints them. Chromium 156 drops the first frame of a new size, and frames in a burst. If
 * that was the last, the picture would stay stale. So after either, the screencast starts anew, which brings a frame.
 */
export class Screencast {
  readonly #session: CdpSession;
  readonly #show: (frame: Omit<Frame, "pageId">) => void;
  readonly #isNavigating: () => boolean;
  /** The screencast failed to start, so it is retried when the page's navigation ends. */
  #refused = false;
  #mayBeStale = false;
  #framesInBurst = 0;
  #quiet: NodeJS.Timeout | undefined;

  constructor(
    session: CdpSession,
    show: (frame: Omit<Frame, "pageId">) => void,
    isNavigating: () => boolean,
  ) {
    this.#session = session;
    this.#show = show;
    this.#isNavigating = isNavigating;
  }

  start(): void {
    this.#refused = false;
    this.#session
      .send("Page.startScreencast", { format: "jpeg", quality: 80, maxWidth: 2000, maxHeight: 2000 })
      .catch(() => (this.#refused = true));
  }

  end(): void {
    clearTimeout(this.#quiet);
  }

  hear({ method, params }: CdpEvent): void {
    if (method === "Page.screencastFrame") {
      const { data: image, metadata, sessionId } = params;
      this.#session.send("Page.screencastFrameAck", { sessionId }).catch(alreadyGone);
      this.#show({ image, width: metadata.deviceWidth, height: metadata.deviceHeight });
      if (++this.#framesInBurst > BURST_FRAMES) this.#mayBeStale = true;
    } else if (method === "Page.frameResized") this.#mayBeStale = true;
    else if (method !== "Page.frameNavigated" && method !== "Page.frameStoppedLoading") return;
    else if (this.#refused) this.start();
    clearTimeout(this.#quiet);
    this.#quiet = setTimeout(() => this.#renew(), QUIET_MS).unref();
  }

  #renew(): void {
    this.#framesInBurst = 0;
    // A page in mid-navigation may refuse to start again.
    if (!this.#mayBeStale || this.#isNavigating()) return;
    this.#mayBeStale = false;
    this.#session.send("Page.stopScreencast").catch(alreadyGone);
    this.start();
  }
}
