import { type KnownBrowser, LaneproofError } from "@laneproof/core";
import type { Chromium } from "./chromium.ts";
import { findBrowsers } from "./find.ts";
import { StartFailure } from "./start-failure.ts";

/** With `hasNext`, another browser is there to try, so this one gets less time and must show that it allows DevTools. */
type Launch<Browser> = (executable: string, hasNext: boolean) => Promise<Browser>;

/** Which of the machine's browsers is used: the first that starts, and from then on always that one. */
export class BrowserChoice {
  /** As it was when it last started. */
  chosen: KnownBrowser | undefined;
  /** Why each browser before the chosen one did not start. */
  passedOver: readonly string[] = [];
  readonly candidates: readonly [string, ...string[]];

  constructor(candidates: readonly [string, ...string[]] = findBrowsers()) {
    this.candidates = candidates;
  }

  /** What to tell the user if the chosen browser is not the first. */
  get notice(): string | undefined {
    if (this.chosen === undefined || this.passedOver.length === 0) return undefined;
    return `Using ${this.chosen.executable}, because ${this.passedOver.join(" ")}`;
  }

  /** `launch` must use a profile that holds nothing, since a browser is judged only once it runs. */
  async start<Browser extends Pick<Chromium, "facts">>(launch: Launch<Browser>): Promise<Browser> {
    const executables = this.chosen ? [this.chosen.executable] : this.candidates;
    const failures: string[] = [];
    for (const executable of executables) {
      try {
        const browser = await launch(executable, executable !== executables.at(-1));
        if (this.chosen === undefined) this.passedOver = failures;
        this.chosen = { executable, version: browser.facts.version };
        return browser;
      } catch (error) {
        if (!(error instanceof StartFailure) || executables.length === 1) throw error;
        failures.push(error.message);
      }
    }
    const list = failures.map((failure, index) => `(${index + 1}) ${failure}`).join(" ");
    throw new LaneproofError("BROWSER_FAILED", `None of this machine's browsers can be used. ${list}`);
  }
}
