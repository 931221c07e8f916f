import { type LaneTerms, requireFit, type Seed, type SlotName, type SlotStatus } from "@laneproof/core";
import type { BrowserSettings } from "../browser/guarded-browser.ts";
import type { SharedBrowser } from "../browser/shared-browser.ts";
import type { SlotOwnership } from "../cluster/other-hosts.ts";
import { type BrowserReservation, reserveContext } from "../lane/reservation.ts";
import type { Spares } from "../lane/spares.ts";
import { writeLogins } from "./logins.ts";
import { Slot } from "./slot.ts";
import { SlotFolder } from "./slot-folder.ts";

/** A host's slots, and the browser that a declaration gets: a slot, a seeded context or an empty one. */
export class Slots {
  readonly #stateDir: string;
  readonly #settings: BrowserSettings;
  readonly #shared: SharedBrowser;
  readonly #spares: Spares;
  readonly #ownership: SlotOwnership | undefined;
  readonly #slots = new Map<SlotName, Slot>();

  constructor(
    stateDir: string,
    settings: BrowserSettings,
    shared: SharedBrowser,
    spares: Spares,
    ownership?: SlotOwnership,
  ) {
    this.#ownership = ownership;
    this.#stateDir = stateDir;
    this.#settings = settings;
    this.#shared = shared;
    this.#spares = spares;
  }

  /** `left` aborts a wait for a busy slot. */
  async reserve(laneId: string, terms: LaneTerms, left: AbortSignal): Promise<BrowserReservation> {
    if (terms.seed) return this.#seeded(laneId, terms, terms.seed);
    if (terms.slot === undefined) return reserveContext(this.#shared, this.#spares, this.#stateDir, laneId);
    const browserVersion = (await this.#shared.running()).facts.version;
    return { ...(await this.#slot(terms.slot).reserve(laneId, terms, left)), browserVersion };
  }

  list(): Promise<(SlotStatus & { waiting: number })[]> {
    return Promise.all(
      SlotFolder.all(this.#stateDir).map(async (folder) => ({
        ...(await folder.status()),
        waiting: this.#slots.get(folder.name)?.waiting ?? 0,
      })),
    );
  }

  async #seeded(laneId: string, terms: LaneTerms, seed: Seed): Promise<BrowserReservation> {
    const binding = new SlotFolder(this.#stateDir, seed.slot).requireBinding();
    requireFit(seed.slot, binding, terms);
    const context = await reserveContext(this.#shared, this.#spares, this.#stateDir, laneId);
    return {
      ...context,
      binding,
      openBrowser: async (options) => {
        const logins = await this.#slot(seed.slot).logins(terms, seed.origins);
        const browser = await context.openBrowser(options);
        await writeLogins(browser, logins);
        return browser;
      },
    };
  }

  #slot(name: SlotName): Slot {
    const slot =
      this.#slots.get(name) ??
      new Slot(new SlotFolder(this.#stateDir, name), this.#settings, this.#ownership);
    this.#slots.set(name, slot);
    return slot;
  }
}
