import {
  type LaneTerms,
  requireFit,
  type Seed,
  seededOrigins,
  type SlotName,
  type SlotStatus,
} from "@laneproof/core";
import type { BrowserSettings } from "../browser/guarded-browser.ts";
import type { SlotOwnership } from "../cluster/other-hosts.ts";
import { type BrowserReservation, type ContextParts, reserveContext } from "../lane/reservation.ts";
import { writeLogins } from "./logins.ts";
import { Slot } from "./slot.ts";
import { SlotFolder } from "./slot-folder.ts";

interface SlotsParts extends ContextParts {
  readonly settings: BrowserSettings;
  readonly ownership: SlotOwnership | undefined;
}

/** A host's slots, and the browser that a declaration gets: a slot, a seeded context or an empty one. */
export class Slots {
  readonly #parts: SlotsParts;
  readonly #slots = new Map<SlotName, Slot>();

  constructor(parts: SlotsParts) {
    this.#parts = parts;
  }

  /** `left` aborts a wait for a busy slot. */
  async reserve(laneId: string, terms: LaneTerms, left: AbortSignal): Promise<BrowserReservation> {
    if (terms.seed) return this.#seeded(laneId, terms, terms.seed);
    if (terms.slot === undefined) return reserveContext(this.#parts, laneId);
    const browserVersion = (await this.#parts.shared.running()).facts.version;
    return { ...(await this.#slot(terms.slot).reserve(laneId, terms, left)), browserVersion };
  }

  list(): Promise<(SlotStatus & { waiting: number })[]> {
    return Promise.all(
      SlotFolder.all(this.#parts.stateDir).map(async (folder) => ({
        ...(await folder.status()),
        waiting: this.#slots.get(folder.name)?.waiting ?? 0,
      })),
    );
  }

  async #seeded(laneId: string, terms: LaneTerms, seed: Seed): Promise<BrowserReservation> {
    const binding = new SlotFolder(this.#parts.stateDir, seed.slot).requireBinding();
    const origins = seededOrigins(seed, binding.origins, terms);
    requireFit(seed.slot, binding, terms);
    const context = await reserveContext(this.#parts, laneId);
    return {
      ...context,
      binding,
      openBrowser: async (options) => {
        const logins = await this.#slot(seed.slot).logins(terms, origins);
        const browser = await context.openBrowser(options);
        await writeLogins(browser, logins);
        return browser;
      },
    };
  }

  #slot(name: SlotName): Slot {
    const { stateDir, settings, ownership } = this.#parts;
    const slot = this.#slots.get(name) ?? new Slot(new SlotFolder(stateDir, name), settings, ownership);
    this.#slots.set(name, slot);
    return slot;
  }
}
