import { bindingOf, LaneproofError, type LaneTerms, type OriginPattern, requireFit } from "@laneproof/core";
import { makePrivateFolder, SerialQueue } from "@laneproof/store";
import { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { BrowserSettings, GuardedBrowser } from "../browser/guarded-browser.ts";
import type { SlotOwnership } from "../cluster/other-hosts.ts";
import type { BrowserReservation } from "../lane/reservation.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { noteAdmissions, signOutOfNoted } from "./admissions.ts";
import { keepCommittingCookies } from "./cookie-commits.ts";
import { type Logins, readLogins } from "./logins.ts";
import { withOfflineBrowser } from "./offline-browser.ts";
import { launchProfile } from "./profile.ts";
import type { SlotFolder, SlotHold, SlotRequester } from "./slot-folder.ts";
import { keepNotingOrigins, visitedOrigins } from "./visited-origins.ts";
import { WaitQueue } from "./wait-queue.ts";

/** The lane of this host that has the slot. */
interface SlotUse {
  requester: SlotRequester;
  readonly hold: SlotHold;
  /** Undefined if the lane ended before it had a browser. */
  readonly browser: Promise<LaneBrowser | undefined>;
  entered(browser: LaneBrowser | undefined): void;
  leaving: boolean;
}

/** One slot as a host uses it: for one lane at a time, and as the source of any number of seeded lanes. */
export class Slot {
  readonly folder: SlotFolder;
  readonly #settings: BrowserSettings;
  readonly #ownership: SlotOwnership | undefined;
  readonly #queue = new WaitQueue();
  #use: SlotUse | undefined;
  #first: SlotRequester | undefined;
  #elsewhere: SlotRequester | undefined;
  readonly #turns = new SerialQueue();

  constructor(folder: SlotFolder, settings: BrowserSettings, ownership?: SlotOwnership) {
    this.#ownership = ownership;
    this.folder = folder;
    this.#settings = settings;
  }

  get waiting(): number {
    return this.#queue.length;
  }

  async reserve(
    laneId: string,
    terms: LaneTerms,
    left: AbortSignal,
  ): Promise<Omit<BrowserReservation, "browserVersion">> {
    const { folder } = this;
    // Checked before the wait, so that nobody queues for a slot whose binding does not match, and again under the lock.
    requireFit(folder.name, folder.binding() ?? bindingOf(terms), terms);
    const requester = { holder: terms.owner, lane: laneId };
    const use = await this.#queue.wait(() => this.#tryTake(requester), terms.waitMs, left);
    if (use === undefined) throw folder.busy(this.#use?.requester ?? this.#elsewhere ?? this.#first);

    let chromium: GuardedBrowser | undefined;
    let unused = false;
    const release = (): Promise<void> =>
      this.#leave(use, async () => {
        await chromium?.close();
        // A declaration that was refused must not leave its binding behind.
        if (unused) await folder.erase();
      });
    try {
      const bound = folder.binding();
      const binding = bound ?? bindingOf(terms);
      requireFit(folder.name, binding, terms);
      unused = bound === undefined;
      await (bound ? makePrivateFolder(folder.downloadsDir) : folder.bind(binding));
      return {
        isolation: { kind: "slot", slot: folder.name },
        binding,
        downloadsDir: folder.downloadsDir,
        openBrowser: async (options) => {
          chromium = await launchProfile(this.#settings, folder, options.door.proxyServer);
          const browser = await LaneBrowser.open({ ...options, chromium, home: "profile" });
          keepCommittingCookies(browser);
          keepNotingOrigins(folder, browser);
          await signOutOfNoted(folder, browser);
          unused = false;
          use.entered(browser);
          return browser;
        },
        heldBy: (holder) => {
          use.requester = { holder, lane: laneId };
          this.#turns.run(async () => use.leaving || folder.announce(use.requester)).catch(alreadyGone);
          this.#ownership?.heldBy({ slot: folder.name, lane: laneId, holder }).catch(alreadyGone);
        },
        admitted: (admissions) => {
          if (!use.leaving) this.#turns.run(() => noteAdmissions(folder, admissions)).catch(alreadyGone);
        },
        release,
      };
    } catch (error) {
      await release();
      throw error;
    }
  }

  /** Reads logins from the browser of the lane that has the slot, or else from one started for this with no network. */
  async logins(terms: LaneTerms, origins: readonly OriginPattern[]): Promise<Logins> {
    const { folder } = this;
    const read = (browser: LaneBrowser): Promise<Logins> => {
      requireFit(folder.name, folder.requireBinding(), terms);
      return readLogins(browser, origins, terms.deny, visitedOrigins(folder));
    };
    const logins = await this.#turns.run(async () => {
      if (this.#use) return this.#use.browser.then((live) => live && read(live));
      return folder.holding(`a copy for ${terms.owner}`, async () => {
        folder.requireBinding();
        return withOfflineBrowser(folder, this.#settings, read);
      });
    });
    if (logins) return logins;
    throw new LaneproofError(
      "SLOT_BUSY",
      `The slot "${folder.name}" is changing hands. Open the lane again.`,
    );
  }

  /** Waits for a copy of logins or a closing lane, which end soon, but not for a lane that is using the slot. */
  async #tryTake(requester: SlotRequester & { lane: string }): Promise<SlotUse | undefined> {
    if (this.#use?.leaving === false) return undefined;
    this.#first = requester;
    try {
      return await this.#turns.run(async () => {
        const hold = await this.#tryHold(requester);
        if (hold === undefined) return undefined;
        let entered: SlotUse["entered"] = () => undefined;
        const browser = new Promise<LaneBrowser | undefined>((resolve) => (entered = resolve));
        return (this.#use = { requester, hold, browser, entered, leaving: false });
      });
    } finally {
      this.#first = undefined;
    }
  }

  /** Locks the slot: first among the hosts of a shared store, then among the processes of this machine. */
  async #tryHold(requester: SlotRequester & { lane: string }): Promise<SlotHold | undefined> {
    this.#elsewhere = await this.#ownership?.take({ slot: this.folder.name, ...requester });
    if (this.#elsewhere) return undefined;
    const giveUp = async (): Promise<void> => this.#ownership?.release(requester.lane);
    let hold: SlotHold | undefined;
    try {
      const local = (hold = await this.folder.tryHold(requester));
      return local && { release: () => local.release().finally(giveUp) };
    } finally {
      if (hold === undefined) await giveUp();
    }
  }

  async #leave(use: SlotUse, tidy: () => Promise<void>): Promise<void> {
    if (use.leaving) return;
    use.leaving = true;
    use.entered(undefined);
    await this.#turns.run(() =>
      tidy().finally(() => {
        this.#use = undefined;
        return use.hold.release();
      }),
    );
  }
}
