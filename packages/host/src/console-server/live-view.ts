import { type Frame, type Gesture, LaneproofError, type ToConsole } from "@laneproof/core";
import { captureViewport } from "../browser/contexts/capture-viewport.ts";
import type { CdpSession } from "../browser/pipe.ts";
import type { Lane } from "../lane/lane.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { PersonInput } from "./person-input.ts";
import { Screencast } from "./screencast.ts";

/** One console's view of one page. It has a debugger session of its own, so its end leaves the page as it was. */
export class LiveView {
  readonly lane: Lane;
  readonly pageId: string;
  readonly #send: (message: ToConsole) => void;
  readonly #over = new AbortController();
  readonly #letSleep: () => void;
  readonly #attached: Promise<CdpSession | undefined>;
  readonly #input: PersonInput;
  /** The console is sent one frame at a time, and then only the newest. */
  #frames: { readonly kind: "idle" } | { readonly kind: "painting"; readonly next?: Frame } = {
    kind: "idle",
  };
  #attending = false;
  #resized = false;
  #told = "";
  #pictured = false;

  constructor(lane: Lane, pageId: string, send: (message: ToConsole) => void) {
    this.lane = lane;
    this.pageId = pageId;
    this.#send = send;
    this.#letSleep = lane.pages.keepAwake(pageId);
    this.#attached = lane.browser.chromium.pipe.browserSession().catch(alreadyGone);
    this.#input = new PersonInput(lane, pageId, {
      typing: (inField) => send({ kind: "typing", pageId, inField }),
      failed: (error) => this.#failed(error),
    });
    lane.control.states.on("changed", this.#tell);
    this.#tell();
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
    const { pages } = this.lane;
    this.#attending = attending;
    this.#tell();
    if (attending) return;

    if (this.#resized) pages.resize(this.pageId, undefined).catch(alreadyGone);
    this.#resized = false;
  }

  act(gesture: Gesture, mayAct: () => boolean): void {
    this.#resized ||= gesture.kind === "resize";
    const done =
      gesture.kind === "resize"
        ? this.lane.pages.resize(this.pageId, { width: gesture.width, height: gesture.height })
        : this.#input.act(gesture, mayAct);
    done.catch((error: unknown) => this.#failed(error));
  }

  close(): void {
    this.#over.abort();
    this.lane.control.states.off("changed", this.#tell);
    this.attend(false);
    this.#letSleep();
    void this.#attached.then((own) => own?.detach());
  }

  /** Whoever only watches sees the page's own dialogs, and nothing else that the person is asked. */
  readonly #tell = (): void => {
    const { pageId } = this;
    const { question: open, loading, failure } = this.lane.control.states.of(pageId);
    const question = this.#attending || open?.kind === "dialog" ? open : undefined;
    const told = JSON.stringify([question?.id, loading, failure]);
    if (told === this.#told || this.#over.signal.aborted) return;
    this.#told = told;
    this.#send({ kind: "state", pageId, loading, failure, question });
  };

  #failed(error: unknown): void {
    if (error instanceof LaneproofError && error.code !== "UNAVAILABLE")
      this.#send({ kind: "refused", message: error.message });
  }

  async #tellHistory(session: CdpSession): Promise<void> {
    const { currentIndex: at, entries } = await session.send("Page.getNavigationHistory");
    this.#send({ kind: "history", pageId: this.pageId, back: at > 0, forward: at < entries.length - 1 });
  }

  /** A page that waits for a navigation answers no new session, and paints no new frame. */
  async #pictureStill(): Promise<void> {
    const { lane, pageId } = this;
    const session = lane.browser.pageSessions.get(pageId);
    if (session === undefined || lane.control.states.destinationOf(pageId) === undefined) return;
    const image = await captureViewport(session, this.#over.signal, "jpeg");
    if (!this.#pictured) this.#offer({ pageId, image, width: 0, height: 0 });
  }

  async #start(): Promise<void> {
    this.#pictureStill().catch(alreadyGone);
    const { lane, pageId } = this;
    const session = await (await this.#attached)?.attach(pageId);
    if (session === undefined) return;
    const screencast = new Screencast(
      session,
      (frame) => this.#offer({ pageId, ...frame }),
      () => lane.control.states.destinationOf(pageId) !== undefined,
    );
    this.#over.signal.addEventListener("abort", () => screencast.end());
    session.onEvent = (event) => {
      if (this.#over.signal.aborted) return;
      screencast.hear(event);
      if (/^Page.(frameNavigated|navigatedWithinDocument|frameStoppedLoading)$/.test(event.method))
        this.#tellHistory(session).catch(alreadyGone);
    };
    // A page with a dialog answers nothing, but the browser still has its last frame.
    if (lane.browser.dialogs.has(pageId)) screencast.start();
    // A page in mid-navigation refuses a screencast, and answers this only once the navigation has committed.
    await session.send("Page.enable");
    screencast.start();
    await this.#tellHistory(session);
  }

  #offer(frame: Frame): void {
    this.#pictured = true;
    if (this.#frames.kind === "idle") {
      this.#frames = { kind: "painting" };
      this.#send({ kind: "frame", ...frame });
    } else this.#frames = { kind: "painting", next: frame };
  }
}
