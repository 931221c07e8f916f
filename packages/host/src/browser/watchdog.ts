import { setTimeout as delay } from "node:timers/promises";
import { LaneproofError } from "@laneproof/core";
import { alreadyGone } from "../runtime/deadline.ts";
import type { Chromium } from "./chromium.ts";
import { mayLoosenWebRtc, maySetProxy, policyFiles } from "./policy-files.ts";
import { managed, objectionTo, readPreferences } from "./preferences.ts";

const LOOK_MS = 500;
/** Reading the settings takes about 0.2 s of work. On Linux a change of the files brings a reading forward. */
const READ_EVERY_MS = process.platform === "linux" ? 60_000 : 5000;
/** Chromium takes up a policy file once it has been unchanged for 5 s. */
const TAKEN_UP_MS = 7000;
const ASK_AGAIN_MS = 5000;

/** Stops a browser whose lanes can no longer be shown to be online and behind their doors. */
export class Watchdog {
  /** Why it stopped the browser, if it did. */
  failure: LaneproofError | undefined;
  readonly #chromium: Chromium;
  readonly #profileProxy: string | undefined;
  #files: string[];
  #filesChanged = false;
  #networkPid: number | undefined;
  #reading: Promise<LaneproofError | undefined> | undefined;
  /** Why the last lane was refused, if it was. */
  #objection: LaneproofError | undefined;
  #readAt = 0;
  #due = 0;
  #wasFit = false;

  /** `files` are the policy files from before the browser started. */
  constructor(chromium: Chromium, files: string[], profileProxy: string | undefined) {
    this.#chromium = chromium;
    this.#files = files;
    this.#profileProxy = profileProxy;
    void this.#watch();
  }

  /** Throws unless a lane may have the browser, which must already have a page. */
  async requireFit(): Promise<void> {
    await this.#look();
    const objection = this.failure ?? (await (this.#reading ??= this.#read()));
    if (objection) throw objection;
  }

  /** Throws while lanes are being refused. No lane may come to ask again, so this does. */
  async requireNoObjection(): Promise<void> {
    if (this.#objection && performance.now() - this.#readAt > ASK_AGAIN_MS) {
      const { root } = this.#chromium.pipe;
      const { browserContextId } = await root.send("Target.createBrowserContext");
      try {
        await root.send("Target.createTarget", { url: "about:blank", browserContextId });
        await this.requireFit();
      } finally {
        await root.send("Target.disposeBrowserContext", { browserContextId });
      }
    }
    if (this.#objection) throw this.#objection;
  }

  /** False once the network service has died. Chromium starts another, in which contexts have lost their proxy and their cookies. */
  isOnline(): boolean {
    if (this.#networkPid === undefined || isRunning(this.#networkPid)) return true;
    this.#stop(new LaneproofError("BROWSER_FAILED", "The browser's network process died. Open a new lane."));
    return false;
  }

  async #watch(): Promise<void> {
    while (!this.#chromium.pipe.root.ended && this.failure === undefined) {
      await this.#look().catch(alreadyGone);
      if (this.#wasFit && performance.now() > this.#due) void this.#read();
      await delay(LOOK_MS, undefined, { ref: false });
    }
  }

  async #look(): Promise<void> {
    this.#networkPid ??= await this.#findNetworkPid();
    this.isOnline();
    const files = await policyFiles();
    const fresh = files.filter((text) => !this.#files.includes(text));
    if (fresh.length > 0 || files.length !== this.#files.length) {
      this.#due = performance.now() + TAKEN_UP_MS;
      this.#filesChanged = true;
    }
    this.#files = files;
    // Chromium can take 15 minutes to see that a policy is lifted. This one has no lanes, and its successor sees it at once.
    if (this.#objection && this.#filesChanged) this.#stop(this.#objection);
    // This comes before the policy takes hold. No flag could keep a page's STUN request in once it has.
    if (fresh.some(mayLoosenWebRtc))
      this.#stop(managed("WebRtcIPHandling", "WebRTC would go around a lane's network door"));
    // Chromium takes a file up whenever it likes, and a slot would be offline from then until the next reading.
    if (this.#profileProxy !== undefined && fresh.some(maySetProxy))
      this.#stop(managed("ProxySettings", "a slot would not be behind its network door"));
  }

  /** A browser in a container, as Flatpak's is, gives ids that are not this system's. */
  async #findNetworkPid(): Promise<number | undefined> {
    const { processInfo } = await this.#chromium.pipe.root.send("SystemInfo.getProcessInfo");
    return processInfo.find(({ type, id }) => type === "network.mojom.NetworkService" && isRunning(id))?.id;
  }

  async #read(): Promise<LaneproofError | undefined> {
    this.#due = performance.now() + READ_EVERY_MS;
    const preferences = await readPreferences(this.#chromium).catch(alreadyGone);
    const objection = objectionTo(preferences, this.#profileProxy);
    // An answer that is missing is no news of a browser that was fit.
    if (preferences !== undefined || !this.#wasFit) this.#objection = objection;
    this.#readAt = performance.now();
    if (objection === undefined) this.#wasFit = true;
    // The next lane asks again: by then the policy may have been lifted.
    else this.#reading = undefined;
    // No answer is no new policy. The browser may be busy, or have no page.
    if (preferences === undefined) this.#due = performance.now() + TAKEN_UP_MS;
    else if (objection && this.#wasFit) this.#stop(objection);
    return objection;
  }

  #stop(why: LaneproofError): void {
    if (this.#chromium.pipe.root.ended) return;
    this.failure ??= why;
    this.#chromium.kill();
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}
