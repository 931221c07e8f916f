import { setTimeout as delay } from "node:timers/promises";
import { LaneproofError } from "@laneproof/core";
import { alreadyGone } from "../runtime/deadline.ts";
import { isRunning } from "../runtime/processes.ts";
import type { Chromium } from "./chromium.ts";
import { mayLoosenWebRtc, maySetProxy, policyFiles } from "./policy-files.ts";
import { managed, objectionTo, readPreferences } from "./preferences.ts";

const POLL_MS = 500;
/** Reading the settings takes about 0.2 s of work. On Linux a change to the policy files triggers an earlier read. */
const READ_EVERY_MS = process.platform === "linux" ? 60_000 : 5000;
/** Chromium applies a policy file once it has been unchanged for 5 s. */
const POLICY_APPLIED_MS = 7000;
const RECHECK_MS = 5000;

/** Kills a browser whose network service has died, or whose managed policy would let a lane bypass its network door. */
export class Watchdog {
  /** Why it stopped the browser, if it did. */
  failure: LaneproofError | undefined;
  readonly #chromium: Chromium;
  readonly #profileProxy: string | undefined;
  readonly #canOpenLinks: boolean;
  #files: string[];
  #filesChanged = false;
  #networkPid: number | undefined;
  #reading: Promise<LaneproofError | undefined> | undefined;
  /** Why the last lane was refused, if it was. */
  #objection: LaneproofError | undefined;
  #readAt = 0;
  #due = 0;
  #wasSafe = false;

  /** `files` are the policy files from before the browser started. */
  constructor(chromium: Chromium, files: string[], profileProxy: string | undefined, canOpenLinks: boolean) {
    this.#canOpenLinks = canOpenLinks;
    this.#chromium = chromium;
    this.#files = files;
    this.#profileProxy = profileProxy;
    void this.#watch();
  }

  /** Throws unless the browser's settings are safe for a lane. The browser must already have a page. */
  async requireSafeSettings(): Promise<void> {
    await this.#check();
    const objection = this.failure ?? (await (this.#reading ??= this.#read()));
    if (objection) throw objection;
  }

  /** Throws while lanes are being refused. It rechecks the settings itself, since no new lane may come to trigger that. */
  async requireNoObjection(): Promise<void> {
    if (this.#objection && performance.now() - this.#readAt > RECHECK_MS) {
      const { root } = this.#chromium.pipe;
      const { browserContextId } = await root.send("Target.createBrowserContext");
      try {
        await root.send("Target.createTarget", { url: "about:blank", browserContextId });
        await this.requireSafeSettings();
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
      await this.#check().catch(alreadyGone);
      if (this.#wasSafe && performance.now() > this.#due) void this.#read();
      await delay(POLL_MS, undefined, { ref: false });
    }
  }

  async #check(): Promise<void> {
    this.#networkPid ??= await this.#findNetworkPid();
    this.isOnline();
    const files = await policyFiles();
    const fresh = files.filter((text) => !this.#files.includes(text));
    if (fresh.length > 0 || files.length !== this.#files.length) {
      this.#due = performance.now() + POLICY_APPLIED_MS;
      this.#filesChanged = true;
    }
    this.#files = files;
    // Chromium can take 15 minutes to notice a lifted policy. This browser has no lanes, and a restart notices at once.
    if (this.#objection && this.#filesChanged) this.#stop(this.#objection);
    // Stop before the policy takes effect: after that, no flag could block a page's STUN requests.
    if (fresh.some(mayLoosenWebRtc))
      this.#stop(managed("WebRtcIPHandling", "WebRTC would go around a lane's network door"));
    // Chromium applies a policy file at an unknown time, and a slot would be offline from then until the next read.
    if (this.#profileProxy !== undefined && fresh.some(maySetProxy))
      this.#stop(managed("ProxySettings", "a slot would not be behind its network door"));
  }

  /** A browser in a container, such as Flatpak's, reports process ids from another PID namespace. */
  async #findNetworkPid(): Promise<number | undefined> {
    const { processInfo } = await this.#chromium.pipe.root.send("SystemInfo.getProcessInfo");
    return processInfo.find(({ type, id }) => type === "network.mojom.NetworkService" && isRunning(id))?.id;
  }

  async #read(): Promise<LaneproofError | undefined> {
    this.#due = performance.now() + READ_EVERY_MS;
    const preferences = await readPreferences(this.#chromium).catch(alreadyGone);
    const objection = objectionTo(preferences, this.#profileProxy, this.#canOpenLinks);
    // A failed read does not count against a browser that has passed before.
    if (preferences !== undefined || !this.#wasSafe) this.#objection = objection;
    this.#readAt = performance.now();
    if (objection === undefined) this.#wasSafe = true;
    // The next lane reads the settings again: by then the policy may have been lifted.
    else this.#reading = undefined;
    // A failed read is retried soon. The browser may be busy, or have no page.
    if (preferences === undefined) this.#due = performance.now() + POLICY_APPLIED_MS;
    else if (objection && this.#wasSafe) this.#stop(objection);
    return objection;
  }

  #stop(why: LaneproofError): void {
    if (this.#chromium.pipe.root.ended) return;
    this.failure ??= why;
    this.#chromium.kill();
  }
}
