import { bindingOf, LaneproofError, type LaneTerms, type Origin, requireFit } from "@laneproof/core";
import { makePrivateFolder } from "@laneproof/store";
import { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { Downloads } from "../browser/files/downloads.ts";
import type { BrowserSettings, GuardedBrowser } from "../browser/guarded-browser.ts";
import type { SlotOwnership } from "../cluster/other-hosts.ts";
import type { BrowserReservation } from "../lane/reservation.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { noteAdmissions, signOutOfNoted } from "./admissions.ts";
import { keepCommittingCookies } from "./cookie-commits.ts";
import { type Logins, readLogins } from "./logins.ts";
import { launchProfile } from "./profile.ts";
import type { Claimant, SlotFolder, SlotHold } from "./slot-folder.ts";
import { WaitingLine } from "./waiting-line.ts";

/** The lane of this host that has the slot. */
interface Tenant {
  claimant: Claimant;
  readonly hold: SlotHold;
  /** Nothing, if the lane ended before it had a browser. */
  readonly browser: Promise<LaneBrowser | undefined>;
  entered(browser: LaneBrowser | undefined): void;
  leaving: boolean;
}

/** One slot as a host uses it: for one lane at a time, and as the source of any number of seeded lanes. */
export class Slot {
  readonly folder: SlotFolder;
  readonly #settings: BrowserSettings;
  readonly #ownership: SlotOwnership | undefined;
  readonly #line = new WaitingLine();
  #tenant: Tenant | undefined;
  #first: Claimant | undefined;
  #elsewhere: Claimant | undefined;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(folder: SlotFolder, settings: BrowserSettings, ownership?: SlotOwnership) {
    this.#ownership = ownership;
    this.folder = folder;
    this.#settings = settings;
  }

  get waiting(): number {
    return this.#line.length;
  }

  async reserve(
    laneId: string,
    terms: LaneTerms,
    left: AbortSignal,
  ): Promise<Omit<BrowserReservation, "browserVersion">> {
    const { folder } = this;
    // Asked before the wait, so that nobody waits for a slot that is not theirs, and after it, under the lock.
    requireFit(folder.name, folder.binding() ?? bindingOf(terms), terms);
    const claimant = { holder: terms.owner, lane: laneId };
    const tenant = await this.#line.wait(() => this.#tryTake(claimant), terms.waitMs, left);
    if (tenant === undefined) throw folder.busy(this.#tenant?.claimant ?? this.#elsewhere ?? this.#first);

    let chromium: GuardedBrowser | undefined;
    let unused = false;
    const release = (): Promise<void> =>
      this.#leave(tenant, async () => {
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
          chromium = await launchProfile(this.#settings, folder.profileDir, options.door.proxyServer);
          const browser = await LaneBrowser.open({ ...options, chromium, home: "profile" });
          keepCommittingCookies(browser);
          await signOutOfNoted(folder, browser);
          unused = false;
          tenant.entered(browser);
          return browser;
        },
        heldBy: (holder) => {
          tenant.claimant = { holder, lane: laneId };
          this.#inTurn(async () => tenant.leaving || folder.announce(tenant.claimant)).catch(alreadyGone);
          this.#ownership?.heldBy({ slot: folder.name, lane: laneId, holder }).catch(alreadyGone);
        },
        admitted: (admissions) => {
          if (!tenant.leaving) this.#inTurn(() => noteAdmissions(folder, admissions)).catch(alreadyGone);
        },
        release,
      };
    } catch (error) {
      await release();
      throw error;
    }
  }

  /** From the browser of the lane that has the slot, or else from one that is started for this and reaches nothing. */
  async logins(terms: LaneTerms, origins: readonly Origin[]): Promise<Logins> {
    const { folder } = this;
    const read = (browser: LaneBrowser): Promise<Logins> => {
      requireFit(folder.name, folder.requireBinding(), terms);
      return readLogins(browser, origins);
    };
    const logins = await this.#inTurn(async () => {
      if (this.#tenant) return this.#tenant.browser.then((live) => live && read(live));
      return folder.holding(`a copy for ${terms.owner}`, async () => {
        folder.requireBinding();
        const chromium = await launchProfile(
          { ...this.#settings, headed: false },
          folder.profileDir,
          undefined,
        );
        try {
          const downloads = Downloads.none(folder.downloadsDir);
          const browser = await LaneBrowser.open({ chromium, door: undefined, downloads, home: "profile" });
          await signOutOfNoted(folder, browser);
          return await read(browser);
        } finally {
          await chromium.close();
        }
      });
    });
    if (logins) return logins;
    throw new LaneproofError(
      "SLOT_BUSY",
      `The slot "${folder.name}" is changing hands. Open the lane again.`,
    );
  }

  /** A copy or a lane's end is soon over, so those are waited for. A lane that stays is not. */
  async #tryTake(claimant: Claimant & { lane: string }): Promise<Tenant | undefined> {
    if (this.#tenant?.leaving === false) return undefined;
    this.#first = claimant;
    try {
      return await this.#inTurn(async () => {
        const hold = await this.#tryHold(claimant);
        if (hold === undefined) return undefined;
        let entered: Tenant["entered"] = () => undefined;
        const browser = new Promise<LaneBrowser | undefined>((resolve) => (entered = resolve));
        return (this.#tenant = { claimant, hold, browser, entered, leaving: false });
      });
    } finally {
      this.#first = undefined;
    }
  }

  /** First among the hosts of a shared store, then among the processes of this machine. */
  async #tryHold(claimant: Claimant & { lane: string }): Promise<SlotHold | undefined> {
    this.#elsewhere = await this.#ownership?.take({ slot: this.folder.name, ...claimant });
    if (this.#elsewhere) return undefined;
    const giveUp = async (): Promise<void> => this.#ownership?.release(claimant.lane);
    let hold: SlotHold | undefined;
    try {
      const local = (hold = await this.folder.tryHold(claimant));
      return local && { release: () => local.release().finally(giveUp) };
    } finally {
      if (hold === undefined) await giveUp();
    }
  }

  async #leave(tenant: Tenant, tidy: () => Promise<void>): Promise<void> {
    if (tenant.leaving) return;
    tenant.leaving = true;
    tenant.entered(undefined);
    await this.#inTurn(() =>
      tidy().finally(() => {
        this.#tenant = undefined;
        return tenant.hold.release();
      }),
    );
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = this.#turn.then(work);
    this.#turn = done.catch(alreadyGone);
    return done;
  }
}
