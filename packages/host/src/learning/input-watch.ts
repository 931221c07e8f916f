import type { TypedText } from "@laneproof/core";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { CdpSession } from "../browser/pipe.ts";
import type { Causes } from "../causes/causes.ts";
import { type Input, inputOf } from "../causes/commands.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { type InputReport, reportInput } from "./page/report-input.ts";

const WORLD = "laneproof-learn";
const BINDING = "laneproofReportInput";
const MOST_TEXTS = 5000;

/**
 * Learns what is typed in a lane's pages, so that it can be kept out of the preset. A person's clicks pass no
 * command door, so with `causes` it also tells of those.
 */
export class InputWatch {
  readonly typed: TypedText[] = [];
  readonly ready: Promise<unknown>;
  readonly #causes: Causes | undefined;

  constructor(browser: LaneBrowser, causes: Causes | undefined) {
    this.#causes = causes;
    this.ready = Promise.all([...browser.pageSessions].map(([page, session]) => this.#watch(page, session)));
    browser.on("started", ({ targetId }, holdUntil) => {
      const session = browser.pageSessions.get(targetId);
      if (session) holdUntil(this.#watch(targetId, session));
    });
  }

  async #watch(page: string, session: CdpSession): Promise<void> {
    const hostsOwn = session.onEvent;
    session.onEvent = (event) => {
      hostsOwn(event);
      if (event.method === "Runtime.bindingCalled" && event.params.name === BINDING)
        this.#hear(page, JSON.parse(event.params.payload) as InputReport);
      // The request that follows a confirm dialog is still attributed to the click.
      else if (event.method === "Page.javascriptDialogClosed") this.#notice(page, { kind: "continuation" });
    };
    const source = `(${reportInput.toString()})(${JSON.stringify(BINDING)})`;
    await Promise.all([
      session.send("Runtime.enable"),
      session.send("Runtime.addBinding", { name: BINDING, executionContextName: WORLD }),
      session.send("Page.addScriptToEvaluateOnNewDocument", { source, worldName: WORLD }),
    ]).catch(alreadyGone);
  }

  #hear(page: string, report: InputReport): void {
    switch (report.kind) {
      case "click":
        return this.#notice(page, inputOf("Input.dispatchMouseEvent", { ...report, type: "mousePressed" }));
      case "release":
        return this.#notice(page, { kind: "continuation" });
      case "key":
        return this.#notice(page, inputOf("Input.dispatchKeyEvent", { ...report, type: "keyDown" }));
      case "text":
        return this.#keep(report.text);
    }
  }

  #notice(page: string, input: Input | undefined): void {
    if (input) this.#causes?.notice(page, input, true).answered?.();
  }

  /** Each keystroke reports the field's whole text again, so only the longest is kept. */
  #keep(text: string): void {
    const last = this.typed.at(-1);
    if (last && text.length === last.text.length + 1 && text.startsWith(last.text))
      this.typed[this.typed.length - 1] = { text, at: last.at };
    else if (this.typed.length < MOST_TEXTS && !last?.text.startsWith(text))
      this.typed.push({ text, at: performance.now() });
  }
}
