import { EventEmitter } from "node:events";
import type { Answer, OpenQuestion, PageState, Question } from "@laneproof/core";
import type { Protocol } from "devtools-protocol";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { CdpEvent } from "../browser/pipe.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import type { FailedReads } from "./failed-reads.ts";

/** In place of a page's id, for a question that is shown on whichever page the person sees. */
export const EVERY_PAGE = "";

/** Chromium cuts a dialog's message at 10,240 characters, but not a prompt's default. */
const MOST_TEXT = 10_000;

const NOT_SENT_AGAIN =
  "It is the answer to a form, and the form was not sent again. Reload asks whether to send it.";

interface Load {
  loading: boolean;
  /** The address of a navigation that has begun and not committed. Until it does, the page answers no command. */
  destination: string | undefined;
  /** Whether the latest navigation was a step back or forward. */
  inHistory: boolean;
  /** That step has come to the answer to a form, and is still loading. */
  expired: boolean;
  failure: string | undefined;
  /** The id of the last question on the page. */
  asked: number;
}

const AT_REST: Load = {
  loading: false,
  destination: undefined,
  inHistory: false,
  expired: false,
  failure: undefined,
  asked: 0,
};

interface Asked {
  readonly pageId: string;
  readonly question: OpenQuestion;
  readonly settle: (answer: Answer | undefined) => void;
}

interface PageStatesEvents {
  changed: [];
  /** Back or Forward has come to the answer to a form, which the browser does not have any more. */
  expired: [pageId: string];
}

/** For each page of a lane: whether it is loading, why it failed to, and what is being asked about it. */
export class PageStates extends EventEmitter<PageStatesEvents> {
  readonly #browser: LaneBrowser;
  readonly #failures: FailedReads;
  readonly #loads = new Map<string, Load>();
  readonly #open = new Map<number, Asked>();
  #lastId = 0;

  constructor(browser: LaneBrowser, failures: FailedReads) {
    super();
    this.setMaxListeners(0);
    this.#browser = browser;
    this.#failures = failures;
    browser.on("page-event", (pageId, event) => this.#hear(pageId, event));
    browser.on("crashed", ({ targetId }) => {
      this.withdraw((_, pageId) => pageId === targetId);
      this.#change(targetId, { loading: false, destination: undefined, failure: "It has crashed." });
    });
    browser.on("destroyed", (targetId) => {
      this.#loads.delete(targetId);
      this.withdraw((_, pageId) => pageId === targetId);
    });
  }

  of(pageId: string): PageState {
    const { loading = false, failure } = this.#loads.get(pageId) ?? {};
    const questions = [...this.#open.values()]
      .filter((one) => one.pageId === pageId || one.pageId === EVERY_PAGE)
      .map(({ question }) => question);
    return { loading, failure, question: questions.find(({ kind }) => kind === "dialog") ?? questions[0] };
  }

  /** The address to which a page is on its way. */
  destinationOf(pageId: string): string | undefined {
    return this.#loads.get(pageId)?.destination;
  }

  /** It rises with each question that the page shows. */
  lastAsked(pageId: string): number {
    return Math.max(...[pageId, EVERY_PAGE].map((id) => this.#loads.get(id)?.asked ?? 0));
  }

  /** Gives the answer, or nothing if the question is withdrawn. */
  ask(pageId: string, question: Question): Promise<Answer | undefined> {
    const id = ++this.#lastId;
    return new Promise((settle) => {
      this.#open.set(id, { pageId, question: { ...question, id }, settle });
      this.#change(pageId, { asked: id });
    });
  }

  /** An answer to any other question than the one that the page shows does nothing. */
  answer(pageId: string, answer: Answer): void {
    if (this.of(pageId).question?.id === answer.question) this.#close(answer.question, answer);
  }

  withdraw(which: (question: Question, pageId: string) => boolean): void {
    for (const { question, pageId } of this.#open.values())
      if (which(question, pageId)) this.#close(question.id, undefined);
  }

  #close(id: number, answer: Answer | undefined): void {
    this.#open.get(id)?.settle(answer);
    this.#open.delete(id);
    this.emit("changed");
  }

  #change(pageId: string, change: Partial<Load>): void {
    this.#loads.set(pageId, { ...(this.#loads.get(pageId) ?? AT_REST), ...change });
    this.emit("changed");
  }

  #hear(pageId: string, { method, params }: CdpEvent): void {
    if (method === "Page.javascriptDialogOpening") this.#askDialog(pageId, params);
    if (method === "Page.javascriptDialogClosed")
      this.withdraw(({ kind }, id) => id === pageId && kind === "dialog");
    if (method === "Page.frameNavigated" && params.frame.id === pageId)
      this.#committed(pageId, params.frame.unreachableUrl);
    if (method === "Page.frameStoppedLoading" && params.frameId === pageId) this.#stopped(pageId);
    if (method !== "Page.frameStartedNavigating" || params.frameId !== pageId) return;
    const { url: destination, navigationType } = params;
    if (/sameDocument/i.test(navigationType)) return;
    const inHistory = navigationType === "historyDifferentDocument";
    this.#change(pageId, { loading: true, destination, inHistory, expired: false });
  }

  #stopped(pageId: string): void {
    const { expired } = this.#loads.get(pageId) ?? AT_REST;
    this.#change(pageId, { loading: false, destination: undefined, expired: false });
    // Not at the commit, when Chromium may still refuse a reload.
    if (expired) this.emit("expired", pageId);
  }

  #askDialog(pageId: string, dialog: Protocol.Page.JavascriptDialogOpeningEvent): void {
    const { type, message, url } = dialog;
    const defaultText = dialog.defaultPrompt?.slice(0, MOST_TEXT);
    this.withdraw(({ kind }, id) => id === pageId && kind === "dialog");
    this.ask(pageId, { kind: "dialog", type, origin: shownOrigin(url), message, defaultText })
      .then(
        (answer) =>
          answer && this.#browser.answerDialog(pageId, { accept: answer.accept, promptText: answer.text }),
      )
      .catch(alreadyGone);
  }

  #committed(pageId: string, unreachable: string | undefined): void {
    const atDoor = this.#failures.at(unreachable)?.message;
    // In its history, Chromium takes the answer to a POST from its cache alone, so no request reaches the door.
    const expired = unreachable !== undefined && !atDoor && this.#loads.get(pageId)?.inHistory === true;
    const failure = atDoor ?? (expired ? NOT_SENT_AGAIN : "The browser could not show the site's answer.");
    this.withdraw(({ kind }, id) => id === pageId && kind !== "dialog" && kind !== "resend");
    this.#change(pageId, {
      destination: undefined,
      expired,
      failure: unreachable === undefined ? undefined : failure,
    });
  }
}

/** The origin of a web address, and for any other nothing. */
export function shownOrigin(url: string): string {
  const origin = URL.parse(url)?.origin ?? "null";
  return origin === "null" ? "" : origin;
}
