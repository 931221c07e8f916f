import { setTimeout as pause } from "node:timers/promises";
import { LaneproofError, messageOf } from "@laneproof/core";
import type { Locator, Page } from "playwright-core";
import { within } from "../runtime/deadline.ts";
import { EarlyEnd } from "./early-end.ts";
import { locate, refIn, staleRef } from "./locate.ts";
import { explained, obstacleIn, OBSTACLES } from "./obstacles.ts";
import type { Action } from "./page-driver.ts";
import type { ToolCall } from "./tool-call.ts";

const MOST_PAUSE_MS = 100;
/** How long Playwright gets to return from an action that was aborted, and the page to answer its last script. */
const UNWIND_MS = 1000;
/** How long another client gets to answer a password prompt. */
const PROMPT_MS = 1000;

export interface StepOptions {
  readonly signal: AbortSignal;
  readonly timeout: 0;
}

/** The steps of one call that acts on a page. It knows at each moment whether anything was sent, and if not, why. */
export class PageAction implements Action {
  readonly call: ToolCall;
  /** The step under way, which never rejects. */
  settled: Promise<unknown> = Promise.resolve();
  /** Says how far a call of several parts has got, for a result that ends it early. */
  progress: () => string = () => "";
  #obstacle: string = OBSTACLES.busy;
  /** Whether the step under way has sent anything that the page may have acted on. */
  #sent = false;
  #stepsDone = 0;
  /** The page's answer to what was last sent, if that was a script. */
  #answered: Promise<void> | undefined;

  constructor(call: ToolCall) {
    this.call = call;
  }

  get signal(): AbortSignal {
    return this.call.signal;
  }

  dispatching(answered?: Promise<void>): void {
    this.#sent = true;
    this.#answered = answered;
    this.call.dispatching();
  }

  retrying(): void {
    this.#sent = false;
  }

  /** Call it after the last step. From then on, a call whose time runs out is `unknown`. */
  finished(): void {
    this.#sent = true;
  }

  /** The end of a call whose time has run out, if it is certain that its next step was never sent. */
  async endAtTimeout(): Promise<EarlyEnd | undefined> {
    // A script counts as sent, until the page answers that it found its element not ready.
    await within(UNWIND_MS, Promise.all([this.settled, this.#answered]));
    return this.#sent ? undefined : this.stopped(this.#obstacle);
  }

  stopped(why: string): EarlyEnd {
    return new EarlyEnd(this.#stepsDone > 0 ? "partly-done" : "not-done", `${this.progress()}${why}`);
  }

  /** An error says that nothing was done, so after a first step it becomes a result. */
  failed(error: unknown): Error {
    if (error instanceof EarlyEnd) return error;
    const { code, message } = explained(error);
    if (code !== "INVALID") return explained(error);
    if (this.#stepsDone > 0) return this.stopped(message);
    return new LaneproofError(code, `${this.#sent ? "" : "Nothing was done. "}${this.progress()}${message}`);
  }

  /** Waits for the one element that `selector` names, and until `obstacleOf` finds nothing in the way. */
  async element(
    page: Page,
    selector: string,
    obstacleOf: (element: Locator) => Promise<string | undefined> = () => Promise.resolve(undefined),
  ): Promise<Locator> {
    const element = this.#locate(page, selector);
    for (let waitMs = 10; ; waitMs = Math.min(waitMs * 2, MOST_PAUSE_MS)) {
      const obstacle = (await this.#isThere(element, selector))
        ? await obstacleOf(element)
        : OBSTACLES.noMatch;
      this.signal.throwIfAborted();
      this.#obstacle = obstacle ?? OBSTACLES.busy;
      if (obstacle === undefined) return element;
      await pause(waitMs, undefined, { signal: this.signal });
    }
  }

  /** Waits for something of the page's. `obstacle` is the reason to give if the call's time runs out first. */
  waitFor<Result>(obstacle: string, work: Promise<Result>): Promise<Result> {
    this.#obstacle = obstacle;
    return work;
  }

  /** Runs one action of Playwright's. */
  async step<Result>(work: (options: StepOptions) => Promise<Result>): Promise<Result> {
    if (this.call.activity.prompts.isOpenOn(this.call.pageId)) await this.#outlastPrompt();
    this.signal.throwIfAborted();
    const running = work({ signal: this.signal, timeout: 0 }).catch((error: unknown) => {
      this.#obstacle = obstacleIn(error) ?? OBSTACLES.busy;
      throw error;
    });
    this.settled = Promise.allSettled([running]);
    const result = await running;
    // It may have been the last step, so a call that ended during it must still count it as sent.
    this.signal.throwIfAborted();
    if (this.#sent) this.#stepsDone++;
    this.#sent = false;
    return result;
  }

  async #outlastPrompt(): Promise<void> {
    const { activity, pageId } = this.call;
    const closed = activity.prompts.closedOn(pageId, this.signal);
    await this.waitFor(OBSTACLES.passwordPrompt, within(PROMPT_MS, closed));
    if (activity.prompts.isOpenOn(pageId)) throw this.stopped(OBSTACLES.passwordPrompt);
  }

  #locate(page: Page, selector: string): Locator {
    const ref = refIn(selector);
    const owner = ref === undefined ? undefined : this.call.activity.pageOfRef(ref);
    if (owner === undefined || owner === this.call.pageId) return locate(page, selector);
    throw new LaneproofError(
      "INVALID",
      `That ref is from a snapshot of another page. Pass "page": "${owner}" if that one is yours, or take a "snapshot" of this one.`,
    );
  }

  /** Throws where waiting cannot help. */
  async #isThere(element: Locator, selector: string): Promise<boolean> {
    const count = await element.count().catch((error: unknown) => {
      if (
        /Invalid frame in aria-ref|context was destroyed|[fF]rame (was|got) detached/.test(messageOf(error))
      )
        return 0;
      throw error;
    });
    if (count > 1)
      throw new LaneproofError(
        "INVALID",
        `The selector resolved to ${count} elements. Take a "snapshot", and name one by its ref.`,
      );
    if (count === 0 && refIn(selector) !== undefined) throw staleRef();
    return count === 1;
  }
}
