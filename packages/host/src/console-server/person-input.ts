import { type Gesture, LaneproofError, type Question } from "@laneproof/core";
import { findElement, type PageElement } from "../browser/contexts/elements.ts";
import { editsIn } from "../browser/contexts/page-frames.ts";
import type { Point } from "../browser/contexts/page/picker.ts";
import type { CdpSession } from "../browser/pipe.ts";
import type { Lane } from "../lane/lane.ts";
import { resendQuestion } from "../lane/repeated-forms.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { inputOfGesture, type PageGesture, perform } from "./gestures.ts";

const GESTURE_MS = 10_000;
const MOST_WAITING = 500;

/** Past this many waiting gestures, the pointer's moves are dropped, so that a slow page does not lag further. */
const MOST_WAITING_MOVES = 3;

const LEAVING: ReadonlySet<string> = new Set(["reload", "back", "forward", "navigate", "close"]);
const HISTORY_STEPS: Partial<Record<Gesture["kind"], number>> = { reload: 0, back: -1, forward: 1 };
const OPENS_PICKER = /^( |Enter|F4|ArrowDown|ArrowUp)$/;
const ESCAPE = { kind: "key-down", key: "Escape", code: "Escape", keyCode: 27, modifiers: 0 } as const;

type Leaving = Extract<Question, { kind: "leave" }>["by"];

/** How the person is told what came of a gesture. */
interface Listener {
  /** Whether the page's focus is in a text field, for which a phone shows its keyboard. */
  typing(inField: boolean): void;
  failed(error: unknown): void;
}

/** One person's input to one page, in order, with the questions that a browser would ask on the way. */
export class PersonInput {
  readonly #lane: Lane;
  readonly #pageId: string;
  readonly #listener: Listener;
  #waiting = 0;

  constructor(lane: Lane, pageId: string, listener: Listener) {
    this.#lane = lane;
    this.#pageId = pageId;
    this.#listener = listener;
  }

  /** `mayAct` is checked again when the gesture leaves the queue: control may have changed hands while it waited. */
  async act(gesture: Exclude<Gesture, { kind: "resize" }>, mayAct: () => boolean): Promise<void> {
    const { states } = this.#lane.control;
    const pageId = this.#pageId;
    // These bypass the page's queue, which the click that opened a dialog still blocks.
    if (gesture.kind === "answer") return states.answer(pageId, gesture);
    if (gesture.kind === "stop") return this.#lane.browser.pageSessions.get(pageId)?.send("Page.stopLoading");
    if (states.of(pageId).question || (gesture.kind === "move" && this.#waiting >= MOST_WAITING_MOVES))
      return;

    // What was done before a question came was not meant for the page as it is after the answer.
    const asked = states.lastAsked(pageId);
    const stillMeant = (): boolean => mayAct() && states.lastAsked(pageId) === asked;
    await this.#inTurn(async (session) => {
      if (!stillMeant()) return;
      if (LEAVING.has(gesture.kind)) {
        if (!(await this.#asksToLeave(gesture, mayAct)))
          await this.#leave(session, gesture, mayAct, stillMeant);
        return;
      }
      if (gesture.kind === "tap") {
        const isList = await this.#offerPicker(session, gesture, ["list"], stillMeant);
        if (isList) return;
      }
      await this.#perform(session, gesture, stillMeant);
      const opens = gesture.kind === "key-down" && OPENS_PICKER.test(gesture.key);
      if (!opens && gesture.kind !== "release" && gesture.kind !== "tap") return;
      const suggests = opens && gesture.key === "ArrowDown";
      await this.#offerPicker(session, undefined, suggests ? ["open", "suggestions"] : ["open"], stillMeant);
    });
  }

  async #inTurn(work: (session: CdpSession) => Promise<void>): Promise<void> {
    if (this.#waiting >= MOST_WAITING)
      throw new LaneproofError(
        "LIMIT",
        "The page is not taking input, so some was dropped. Reload the page.",
      );
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), GESTURE_MS);
    this.#waiting++;
    try {
      await this.#lane.pages.run(this.#pageId, work, late.signal);
    } finally {
      this.#waiting--;
      clearTimeout(timer);
    }
  }

  async #perform(session: CdpSession, gesture: PageGesture, may: () => boolean): Promise<void> {
    const input = may() && inputOfGesture(gesture);
    const noticed = input ? this.#lane.control.noticeInput(this.#pageId, input) : {};
    try {
      if (noticed.ready) await noticed.ready;
      await perform(session, gesture, may);
    } finally {
      noticed.answered?.();
    }
  }

  /** If the page has edited fields, this asks, and performs the gesture later if the person agrees. */
  async #asksToLeave(gesture: PageGesture, mayAct: () => boolean): Promise<boolean> {
    const { browser, control } = this.#lane;
    const pageId = this.#pageId;
    // Its form has been sent, or the person has already chosen to leave.
    if (control.states.destinationOf(pageId) !== undefined) return false;
    const edits = await editsIn(browser, pageId);
    if (edits === "none") return false;
    if (!mayAct()) return true;
    control.states
      .ask(pageId, { kind: "leave", by: gesture.kind as Leaving, certain: edits === "some" })
      .then(async (answer) => {
        if (answer?.accept) await this.#inTurn((session) => this.#leave(session, gesture, mayAct));
      })
      .catch((error: unknown) => this.#listener.failed(error));
    return true;
  }

  /** If the gesture would give a service worker a form again, this asks first: no request need come to the door in time. */
  async #leave(
    session: CdpSession,
    gesture: PageGesture,
    mayAct: () => boolean,
    meant = mayAct,
  ): Promise<void> {
    const { prompts, states } = this.#lane.control;
    const pageId = this.#pageId;
    const steps = HISTORY_STEPS[gesture.kind];
    if (steps === undefined || prompts === undefined) return this.#perform(session, gesture, meant);
    const url = await prompts.workerFormAt(pageId, steps);
    if (url === undefined || !meant()) return this.#perform(session, gesture, meant);
    const resend = async (later: CdpSession): Promise<void> => {
      // The page may have gone on by itself while the question was open.
      if ((await prompts.workerFormAt(pageId, steps)) !== url) return;
      prompts.agreeToResend(pageId);
      await this.#perform(later, gesture, mayAct);
    };
    states
      .ask(pageId, resendQuestion(url, false))
      .then(async (answer) => {
        if (answer?.accept) await this.#inTurn(resend);
        else if (answer?.withoutForm)
          await this.#inTurn((later) => this.#perform(later, { kind: "navigate", url }, mayAct));
      })
      .catch((error: unknown) => this.#listener.failed(error));
  }

  /** Shows the picker of the element at `point`, or of the focused one, if it is of a `wanted` kind. */
  async #offerPicker(
    session: CdpSession,
    point: Point | undefined,
    wanted: readonly PageElement["is"][],
    stillMeant: () => boolean,
  ): Promise<boolean> {
    const own = await this.#lane.browser.chromium.pipe.browserSession();
    const element = await this.#whileAnswering(findElement(own, this.#pageId, point).catch(alreadyGone));
    if (!point) this.#listener.typing(element?.is === "text" || element?.is === "suggestions");
    const picker = element && wanted.includes(element.is) ? element.picker : undefined;
    // The browser's own pop-up is in no picture, and would take the keys.
    if (element?.is === "open") await perform(session, ESCAPE, stillMeant).catch(alreadyGone);
    if (!element || !picker || !stillMeant()) {
      void own.detach();
      return false;
    }
    this.#pick(element, { ...picker, box: element.box })
      .catch((error: unknown) => this.#listener.failed(error))
      .finally(() => void own.detach());
    return true;
  }

  async #pick(element: PageElement, question: Question): Promise<void> {
    const { control } = this.#lane;
    const answer = await control.states.ask(this.#pageId, question);
    if (!answer?.accept) return;
    const options = question.kind === "options" ? question.options : [];
    const chosen = (answer.chosen ?? []).map((at): [number, string] => [at, options[at]?.label ?? ""]);
    const noticed = control.noticeInput(this.#pageId, { kind: "other", verb: "chose from a list" });
    if (!(await element.set(chosen, answer.text ?? "").finally(noticed.answered)))
      throw new LaneproofError(
        "INVALID",
        "The page changed that list, so nothing was chosen. Open it again.",
      );
  }

  /** Gives up once the page has a dialog or is on its way elsewhere, because it then answers no command. */
  #whileAnswering<Result>(work: Promise<Result>): Promise<Result | undefined> {
    const { states } = this.#lane.control;
    return new Promise((resolve) => {
      const end = (result?: Result): void => {
        states.off("changed", check);
        resolve(result);
      };
      const check = (): void => {
        if (states.destinationOf(this.#pageId) !== undefined || states.of(this.#pageId).question) end();
      };
      states.on("changed", check);
      void work.then(end);
      check();
    });
  }
}
