import { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { Downloads } from "../browser/files/downloads.ts";
import type { GuardedBrowser } from "../browser/guarded-browser.ts";
import type { SharedBrowser } from "../browser/shared-browser.ts";
import type { Doors, VacantDoor } from "../network-door/doors.ts";
import { alreadyGone } from "../runtime/deadline.ts";

/**
 * Making a spare takes about as much work as a page's first load, so none is begun this soon after a lane opens. At one
 * opening a second, there is still time to make one before the next.
 */
const QUIET_MS = 400;

/** A fresh context with one blank page, behind a door that refuses everything. No client has ever seen it. */
interface Spare {
  readonly browser: LaneBrowser;
  readonly door: VacantDoor;
}

/** A pool of pre-opened contexts, which are the slow part of opening a lane. A spare goes to one lane, and is never reused. */
export class Spares {
  readonly #wanted: number;
  readonly #shared: SharedBrowser;
  readonly #doors: Doors;
  /** Oldest first, each with the way to stop watching it. */
  readonly #ready = new Map<Spare, () => void>();
  readonly #watched = new WeakSet<GuardedBrowser>();
  #pause: NodeJS.Timeout | undefined;
  #filling: Promise<void> = Promise.resolve();
  #closed = false;

  constructor(wanted: number, shared: SharedBrowser, doors: Doors) {
    this.#wanted = wanted;
    this.#shared = shared;
    this.#doors = doors;
    this.#fillLater();
  }

  get ready(): number {
    return this.#ready.size;
  }

  /** A spare in `chromium`, if one is ready. The caller must dispose of its browser and close its door. */
  take(chromium: GuardedBrowser): Spare | undefined {
    this.#fillLater();
    const spare = [...this.#ready.keys()].find(({ browser }) => browser.chromium === chromium);
    if (spare) this.#forget(spare);
    return spare;
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#pause);
    await this.#filling;
    await Promise.all([...this.#ready.keys()].map((spare) => this.#discard(spare)));
  }

  #fillLater(): void {
    if (this.#closed || this.#wanted === 0) return;
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => {
      this.#pause = undefined;
      // After a failure lanes open the slow way, which reports the cause, and each of them triggers a retry.
      this.#filling = this.#filling.then(() => this.#fill()).catch(alreadyGone);
    }, QUIET_MS).unref();
  }

  async #fill(): Promise<void> {
    while (!this.#closed && this.#pause === undefined && this.#ready.size < this.#wanted) {
      const chromium = await this.#shared.running();
      this.#replaceAfterExit(chromium);
      const spare = await this.#make(chromium);
      const spoil = (): void => this.#replace(spare);
      spare.browser.on("crashed", spoil).on("destroyed", spoil);
      this.#ready.set(spare, () => spare.browser.off("crashed", spoil).off("destroyed", spoil));
    }
  }

  async #make(chromium: GuardedBrowser): Promise<Spare> {
    const door = await this.#doors.openVacant();
    const downloads = Downloads.none();
    let browser: LaneBrowser | undefined;
    try {
      browser = await LaneBrowser.open({
        chromium,
        door: door.access,
        downloads,
        home: "context",
      });
      await browser.firstPageRuns();
      return { browser, door };
    } catch (error) {
      await browser?.dispose().catch(alreadyGone);
      await door.close();
      throw error;
    }
  }

  #replaceAfterExit(chromium: GuardedBrowser): void {
    if (this.#watched.has(chromium)) return;
    this.#watched.add(chromium);
    void chromium.exited.then(async () => {
      this.#fillLater();
      // A spare may have been finished just as its browser went.
      await this.#filling;
      for (const spare of this.#ready.keys()) if (spare.browser.chromium === chromium) this.#replace(spare);
    });
  }

  #replace(spare: Spare): void {
    void this.#discard(spare);
    this.#fillLater();
  }

  /** The door closes last: while the context lives, its port must not become a lane's. */
  async #discard(spare: Spare): Promise<void> {
    this.#forget(spare);
    await spare.browser.dispose().catch(alreadyGone);
    await spare.door.close();
  }

  #forget(spare: Spare): void {
    this.#ready.get(spare)?.();
    this.#ready.delete(spare);
  }
}
