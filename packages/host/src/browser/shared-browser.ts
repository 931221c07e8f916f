import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { makePrivateFolder } from "@laneproof/store";
import { alreadyGone } from "../runtime/deadline.ts";
import { type BrowserSettings, type GuardedBrowser, launchGuarded } from "./guarded-browser.ts";

/** The Chromium that holds every lane without a slot. One that has crashed is replaced at the next need. */
export class SharedBrowser {
  readonly #settings: BrowserSettings;
  readonly #folder: string;
  #current: Promise<GuardedBrowser> | undefined;

  constructor(settings: BrowserSettings, stateDir: string) {
    this.#settings = settings;
    this.#folder = join(stateDir, "shared-browser");
  }

  async running(): Promise<GuardedBrowser> {
    const asked = this.#started();
    const chromium = await asked;
    if (chromium.watchdog.isOnline() && chromium.watchdog.failure === undefined) return chromium;
    await chromium.exited;
    if (this.#current === asked) this.#current = undefined;
    return this.#started();
  }

  #started(): Promise<GuardedBrowser> {
    if (this.#current === undefined) {
      const launched = (this.#current = this.#launch());
      const forget = (): void => {
        if (this.#current === launched) this.#current = undefined;
      };
      launched.then((chromium) => chromium.exited).then(forget, forget);
    }
    return this.#current;
  }

  async close(): Promise<void> {
    await (await this.#current?.catch(alreadyGone))?.close();
    await this.#clear();
  }

  async #launch(): Promise<GuardedBrowser> {
    await this.#clear();
    await makePrivateFolder(this.#folder);
    return this.#settings.choice.start(async (executable, hasNext) => {
      // A new name each time: the browser of a host that was killed may still be closing its profile.
      const profileDir = await mkdtemp(join(this.#folder, "profile-"));
      return launchGuarded({ ...this.#settings, executable, hasNext }, { profileDir });
    });
  }

  /** Lanes keep nothing in this profile. What cannot be removed now is removed at the next start. */
  async #clear(): Promise<void> {
    await rm(this.#folder, { recursive: true, force: true, maxRetries: 3 }).catch(alreadyGone);
  }
}
