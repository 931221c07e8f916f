import { setTimeout as delay } from "node:timers/promises";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { TargetInfo } from "../browser/target-watch.ts";
import { isHttpUrl } from "../http/web-url.ts";
import type { LaneLease } from "./lease.ts";

/** Chromium 156 gives a document in another process 500 ms for its unload handlers. No event reports their end. */
const UNLOAD_MS = 1000;

/**
 * After a handoff that kept the pages: the pages and workers in which an earlier holder's script may still run. The door
 * cannot tell which document sent a request, so while there is any, every effect is suspect.
 */
export class KeptDocuments {
  readonly #lease: LaneLease;
  /** Who has controlled the kept documents. */
  readonly #controllers = new Set<string>();
  /** Kept pages and workers by target id, each with the origin that it had. */
  readonly #places = new Map<string, string>();
  #unloadsElsewhere = false;
  #round = 0;

  constructor(lease: LaneLease) {
    this.#lease = lease;
  }

  mayActForAnother(): boolean {
    const { state } = this.#lease;
    return [...this.#controllers].some((controller) => !("holder" in state) || controller !== state.holder);
  }

  /** Marks every current page and worker as having been under `controller`. */
  keep(browser: LaneBrowser, controller: string): void {
    this.#round++;
    this.#controllers.add(controller);
    for (const info of browser.targets.values()) this.#note(info);
    if (this.#places.size === 0) this.forget();
  }

  /** Call it once every script in the lane has been ended. */
  forget(): void {
    this.#round++;
    this.#controllers.clear();
    this.#places.clear();
    this.#unloadsElsewhere = false;
  }

  /**
   * Follows the lane's targets from now on. When the last kept one goes, its unload requests are still in flight: `drained`
   * must wait for those. `holdCommands` keeps the holder's next effect from being mistaken for one of them.
   */
  follow(
    browser: LaneBrowser,
    drained: () => Promise<boolean>,
    holdCommands: (until: Promise<unknown>) => void,
  ): void {
    const drop = (targetId: string): void => {
      if (this.#places.delete(targetId) && this.#places.size === 0) holdCommands(this.#lift(drained));
    };
    browser.on("created", (info) => {
      // An injected script can open a window or start a worker, and continue there. A page that a client opens is clean.
      if (this.#controllers.size > 0 && (info.type !== "page" || info.openerId !== undefined))
        this.#note(info);
    });
    browser.on("committed", (targetId, url) => {
      const before = this.#places.get(targetId);
      // Unlike a blank page, Chromium's error page inherits nothing from the document before it.
      const isNew = isHttpUrl(url) || url.startsWith("chrome-error:");
      if (before === undefined || !isNew || this.#reachable(browser, targetId)) return;
      this.#unloadsElsewhere ||= before !== new URL(url).origin;
      drop(targetId);
    });
    browser.on("destroyed", drop);
  }

  #note({ targetId, type, url }: TargetInfo): void {
    if (type === "iframe") this.#unloadsElsewhere = true;
    // A service worker outlives its target, and serves what was put in its caches. Only a reload ends that.
    if (type === "service_worker") this.#places.set(type, url);
    if (type === "page" || type === "shared_worker")
      this.#places.set(targetId, isHttpUrl(url) ? new URL(url).origin : "");
  }

  /** Whether another kept page has a window reference to this one, through which it could inject its script again. */
  #reachable(browser: LaneBrowser, targetId: string): boolean {
    const related = (page: TargetInfo): boolean =>
      page.openerId !== undefined || browser.pages().some(({ openerId }) => openerId === page.targetId);
    const family = browser.pages().filter((page) => this.#places.has(page.targetId) && related(page));
    return family.length > 1 && family.some((page) => page.targetId === targetId);
  }

  async #lift(drained: () => Promise<boolean>): Promise<void> {
    const round = ++this.#round;
    if (this.#unloadsElsewhere) await delay(UNLOAD_MS, undefined, { ref: false });
    const quiet = await drained().catch(() => false);
    if (quiet && round === this.#round && this.#places.size === 0) this.forget();
  }
}
