import { type Frame, type Gesture, LaneproofError, type ToConsole } from "@laneproof/core";
import type { CdpEvent, CdpSession } from "../browser/pipe.ts";
import type { Lane } from "../lane/lane.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { inputOfGesture, perform } from "./gestures.ts";

const GESTURE_MS = 10_000;
const MOST_WAITING = 500;

/** Past this many waiting gestures, the pointer's moves are dropped, so that a slow page does not lag further. */
const MOST_WAITING_MOVES = 3;

/** One console's view of one page. It has a debugger session of its own, so its end leaves the page as it was. */
export class LiveView {
  readonly lane: Lane;
  readonly pageId: string;
  readonly #send: (message: ToConsole) => void;
  readonly #over = new AbortController();
  readonly #letSleep: () => void;
  readonly #attached: Promise<CdpSession | undefined>;
  #session: CdpSession | undefined;
  /** The console is sent one frame at a time, and then only the newest. */
  #frames: { readonly kind: "idle" } | { readonly kind: "painting"; readonly next?: Frame } = {
    kind: "idle",
  };
  /** The screencast failed to start, so it is retried at the page's next navigation. */
  #refused = false;
  #attending = false;
  #resized = false;
  #waiting = 0;

  constructor(lane: Lane, pageId: string, send: (message: ToConsole) => void) {
    this.lane = lane;
    this.pageId = pageId;
    this.#send = send;
    this.#letSleep = lane.pages.keepAwake(pageId);
    this.#attached = lane.browser.chromium.pipe.browserSession().catch(alreadyGone);
    this.#start().catch(alreadyGone);
  }

  get alive(): boolean {
    return this.lane.browser.targets.has(this.pageId);
  }

  painted(): void {
    const next = this.#frames.kind === "painting" ? this.#frames.next : undefined;
    this.#frames = { kind: "idle" };
    if (next) this.#offer(next);
  }

  /** Says whether this view's person has the lane. When they no longer do, the page gets its own size back. */
  attend(attending: boolean): void {
    if (attending === this.#attending) return;
    const { control, pages } = this.lane;
    this.#attending = attending;
    control.attend(attending);
    if (attending) return;

    if (this.#resized) pages.resize(this.pageId, undefined).catch(alreadyGone);
    this.#resized = false;
  }

  /** `mayAct` is checked again when the gesture leaves the queue: control may have changed hands while it waited. */
  async act(gesture: Gesture, mayAct: () => boolean): Promise<void> {
    const { pages, control } = this.lane;
    if (gesture.kind === "resize") {
      this.#resized = true;
      return pages.resize(this.pageId, { width: gesture.width, height: gesture.height });
    }
    // This bypasses the page's queue, which the click that opened the dialog still blocks.
    if (gesture.kind === "dialog")
      return this.#session?.send("Page.handleJavaScriptDialog", {
        accept: gesture.accept,
        promptText: gesture.text,
      });
    if (gesture.kind === "move" && this.#waiting >= MOST_WAITING_MOVES) return;
    if (this.#waiting >= MOST_WAITING)
      throw new LaneproofError(
        "LIMIT",
        "The page is not taking input, so some was dropped. Reload the page.",
      );
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), GESTURE_MS);
    this.#waiting++;
    try {
      await pages.run(
        this.pageId,
        async (session) => {
          const input = mayAct() && inputOfGesture(gesture);
          const noticed = input ? control.noticeInput(this.pageId, input) : {};
          try {
            if (noticed.ready) await noticed.ready;
            if (mayAct()) await perform(session, gesture);
          } finally {
            noticed.answered?.();
          }
        },
        late.signal,
      );
    } finally {
      this.#waiting--;
      clearTimeout(timer);
    }
  }

  close(): void {
    this.#over.abort();
    this.attend(false);
    this.#letSleep();
    void this.#attached.then((own) => own?.detach());
  }

  async #start(): Promise<void> {
    const session = await (await this.#attached)?.attach(this.pageId);
    if (session === undefined) return;
    this.#session = session;
    session.onEvent = (event) => this.#hear(session, event);
    // A page in mid-navigation refuses a screencast, and answers this only once the navigation has committed.
    await session.send("Page.enable");
    this.#cast(session);
  }

  #cast(session: CdpSession): void {
    this.#refused = false;
    session
      .send("Page.startScreencast", { format: "jpeg", quality: 80, maxWidth: 2000, maxHeight: 2000 })
      .catch(() => (this.#refused = true));
  }

  #hear(session: CdpSession, { method, params }: CdpEvent): void {
    if (this.#over.signal.aborted) return;
    const { pageId } = this;
    if (method === "Page.frameNavigated" && this.#refused) this.#cast(session);
    if (method === "Page.javascriptDialogClosed") this.#send({ kind: "dialog", pageId });
    if (method === "Page.javascriptDialogOpening") {
      const { type, message, defaultPrompt } = params;
      this.#send({ kind: "dialog", pageId, dialog: { type, message, defaultPrompt } });
    }
    if (method !== "Page.screencastFrame") return;
    const { data: image, metadata, sessionId } = params;
    session.send("Page.screencastFrameAck", { sessionId }).catch(alreadyGone);
    this.#offer({ pageId, image, width: metadata.deviceWidth, height: metadata.deviceHeight });
  }

  #offer(frame: Frame): void {
    if (this.#frames.kind === "idle") {
      this.#frames = { kind: "painting" };
      this.#send({ kind: "frame", ...frame });
    } else this.#frames = { kind: "painting", next: frame };
  }
}
