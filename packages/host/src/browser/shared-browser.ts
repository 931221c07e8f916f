import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { makePrivateFolder } from "@laneproof/store";
import { alreadyGone } from "../deadline.ts";
import { type Chromium, launchChromium } from "./chromium.ts";
import { browserFlags, guardFlags } from "./flags.ts";

/** The guard flags resolve no name, so whatever the browser sends outside a lane fails before it has a socket. */
export const NOWHERE = "http://nowhere.invalid";

/** How this host starts a Chromium. */
export interface BrowserSettings {
  readonly executable: string;
  readonly headed: boolean;
  readonly spkiHash: string;
}

/** The Chromium that holds every lane without a slot. One that has crashed is replaced at the next need. */
export class SharedBrowser {
  readonly #settings: BrowserSettings;
  readonly #folder: string;
  #current: Promise<Chromium> | undefined;

  constructor(settings: BrowserSettings, stateDir: string) {
    this.#settings = settings;
    this.#folder = join(stateDir, "shared-browser");
  }

  running(): Promise<Chromium> {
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

  async #launch(): Promise<Chromium> {
    const { executable, headed, spkiHash } = this.#settings;
    await this.#clear();
    await makePrivateFolder(this.#folder);
    // A new name each time: the browser of a host that was killed may still be closing its profile.
    const profileDir = await mkdtemp(join(this.#folder, "profile-"));
    const flags = [...browserFlags({ headed }), ...guardFlags({ spkiHash, proxyServer: NOWHERE })];
    return launchChromium({ executable, profileDir, flags });
  }

  /** Lanes keep nothing in this profile. What cannot be removed now is removed at the next start. */
  async #clear(): Promise<void> {
    await rm(this.#folder, { recursive: true, force: true, maxRetries: 3 }).catch(alreadyGone);
  }
}
