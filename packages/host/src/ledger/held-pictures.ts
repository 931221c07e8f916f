import type { Cause, ParsedRequest } from "@laneproof/core";
import { SerialQueue } from "@laneproof/store";
import { captureViewport } from "../browser/contexts/capture-viewport.ts";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { Causes } from "../causes/causes.ts";
import { setAwakeTimeout } from "../runtime/awake-clock.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { LIMITS } from "../runtime/limits.ts";

/** A page that is hung, or has a dialog open, draws nothing. */
const CAPTURE_MS = 10_000;

interface Capture {
  readonly gestures: number;
  readonly image: Promise<string | undefined>;
}

/** Takes a picture of the page whose request has just been held. Nothing waits for it. */
export class HeldPictures {
  readonly #causes: Causes;
  readonly #personInControl: () => boolean;
  readonly #turns = new SerialQueue();
  /** Each page's capture that has not ended. Requests that come meanwhile share it. */
  readonly #underWay = new Map<string, Capture>();
  #browser: LaneBrowser | undefined;

  constructor(causes: Causes, personInControl: () => boolean) {
    this.#causes = causes;
    this.#personInControl = personInControl;
  }

  follow(browser: LaneBrowser): void {
    this.#browser = browser;
  }

  /** A JPEG, in base64. It never rejects. */
  take(request: ParsedRequest, cause: Cause): Promise<string | undefined> {
    const browser = this.#browser;
    const page = this.#causes.pageOf(request, cause);
    if (browser === undefined || page === undefined) return Promise.resolve(undefined);
    const gestures = this.#causes.count;
    const shared = this.#underWay.get(page);
    if (shared?.gestures === gestures) return shared.image;
    const image = this.#capture(browser, page).finally(() => {
      if (this.#underWay.get(page)?.image === image) this.#underWay.delete(page);
    });
    this.#underWay.set(page, { gestures, image });
    return image;
  }

  async #capture(browser: LaneBrowser, page: string): Promise<string | undefined> {
    const session = browser.pageSessions.get(page);
    if (session === undefined || this.#personInControl()) return undefined;
    const over = new AbortController();
    const timer = setAwakeTimeout(() => over.abort(), CAPTURE_MS);
    // The next document is not the one that sent the request.
    const leave = (targetId: string): void => (targetId === page ? over.abort() : undefined);
    browser.on("committed", leave);
    const image = await this.#turns
      .run(() => captureViewport(session, over.signal, "jpeg"))
      .catch(alreadyGone);
    browser.off("committed", leave);
    clearTimeout(timer);
    const fits = image !== undefined && Buffer.byteLength(image, "base64") <= LIMITS.heldPictureBytes;
    return fits && !this.#personInControl() ? image : undefined;
  }
}
