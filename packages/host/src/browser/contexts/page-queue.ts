import { SerialQueue } from "@laneproof/store";
import { alreadyGone, within } from "../../runtime/deadline.ts";
import { unlessAborted } from "../../runtime/signals.ts";
import type { CdpSession } from "../pipe.ts";

/** A hung page, or one with a dialog, does not answer. Its commands still take effect, in order, once it does. */
const ANSWER_MS = 1000;

export interface PageSize {
  readonly width: number;
  readonly height: number;
}

/** Runs one page's actions one at a time, so that a resize never moves an element between locating and clicking it. */
export class PageQueue {
  readonly #session: CdpSession;
  readonly #waiting = new Set<AbortController>();
  readonly #turns = new SerialQueue();
  #wakers = 0;
  #wanted: PageSize | undefined;
  #applied: PageSize | undefined;

  constructor(session: CdpSession) {
    this.#session = session;
  }

  run<Result>(work: (session: CdpSession) => Promise<Result>, signal: AbortSignal): Promise<Result> {
    const closing = new AbortController();
    const over = AbortSignal.any([signal, closing.signal]);
    this.#waiting.add(closing);
    const turn = this.#turns.run(async () => {
      over.throwIfAborted();
      const letSleep = this.keepAwake();
      try {
        return await unlessAborted(work(this.#session), over);
      } finally {
        letSleep();
      }
    });
    return unlessAborted(turn, over).finally(() => this.#waiting.delete(closing));
  }

  async resize(size: PageSize | undefined): Promise<void> {
    this.#wanted = size;
    await this.#turns.run(() => this.#applySize());
  }

  /** In a background tab Chromium 156 takes 5 s over a click, and paints nothing. This activates no tab. */
  keepAwake(): () => void {
    const emulateFocus = (enabled: boolean): void =>
      void this.#session.send("Emulation.setFocusEmulationEnabled", { enabled }).catch(alreadyGone);
    let held = true;
    if (this.#wakers++ === 0) emulateFocus(true);
    return () => {
      if (held && --this.#wakers === 0) emulateFocus(false);
      held = false;
    };
  }

  close(why: Error): void {
    for (const turn of this.#waiting) turn.abort(why);
  }

  async #applySize(): Promise<void> {
    const size = this.#wanted;
    if (size === this.#applied) return;
    this.#applied = size;
    const sent = size
      ? this.#session.send("Emulation.setDeviceMetricsOverride", {
          width: size.width,
          height: size.height,
          deviceScaleFactor: 0,
          mobile: false,
        })
      : this.#session.send("Emulation.clearDeviceMetricsOverride");
    await within(ANSWER_MS, sent).catch(alreadyGone);
  }
}
