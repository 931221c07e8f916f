import { EventEmitter } from "node:events";
import type { Group, HumanRequest } from "@laneproof/core";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { noSuchPage } from "../browser/contexts/pages.ts";
import { watchTabStrip } from "./tab-strip.ts";

export type Revealed = "shown" | "no-console";

/** Asks the open consoles to show a page. */
export type Reveal = (laneId: string, pageId: string, signal: AbortSignal) => Promise<Revealed>;

/** How a lane is shown in consoles, and which of its tabs is in front. Its pages work without any of this. */
export class Presentation extends EventEmitter<{ activated: [pageId: string] }> {
  /** How often a tab has been brought to the front, by anybody. Chromium emits no event for that. */
  activations = 0;
  /** The page that was last brought to the front, while it lives. */
  activePageId: string | undefined;
  humanRequest: HumanRequest | undefined;
  /** Pages that the agent made for a person to look at. */
  readonly offered = new Set<string>();
  /** The group of each tab that is in one. Chromium knows nothing of these. */
  readonly groups = new Map<string, Group>();
  readonly #laneId: string;
  readonly #browser: LaneBrowser;
  readonly #reveal: Reveal;

  constructor(laneId: string, browser: LaneBrowser, reveal: Reveal) {
    super();
    this.#laneId = laneId;
    this.#browser = browser;
    this.#reveal = reveal;
    if (!browser.chromium.facts.commandLine.some((flag) => flag.startsWith("--headless")))
      watchTabStrip(browser, this);
    browser.on("created", ({ type, targetId, openerId }) => {
      // A window that a page opens comes to the front by itself.
      if (type === "page" && openerId !== undefined) this.noteActivation(targetId);
    });
    browser.on("destroyed", (pageId) => {
      this.offered.delete(pageId);
      this.groups.delete(pageId);
      if (this.activePageId === pageId) this.activePageId = undefined;
    });
  }

  /** Marks a page's tab in every console. It opens no panel, and changes nobody's selection. */
  offerTab(pageId: string): void {
    this.#requirePage(pageId);
    this.offered.add(pageId);
  }

  /** Puts all of the pages in a group, or takes them out of theirs. If one is not open, it changes none. */
  group(pageIds: readonly string[], group: Group | undefined): void {
    for (const pageId of pageIds) this.#requirePage(pageId);
    for (const pageId of pageIds) {
      if (group) this.groups.set(pageId, group);
      else this.groups.delete(pageId);
    }
  }

  /** Resolves when a console has shown the page, or at once if none is open. Rejects if `signal` aborts first. */
  async reveal(pageId: string, signal: AbortSignal): Promise<Revealed> {
    this.#requirePage(pageId);
    return this.#reveal(this.#laneId, pageId, signal);
  }

  requestHuman(reason: string, pageId?: string): void {
    if (pageId !== undefined) this.#requirePage(pageId);
    this.humanRequest = { reason, pageId, at: Date.now() };
  }

  /** Brings a page to the front. It is counted at once, before the browser has done it. */
  async activate(pageId: string): Promise<void> {
    this.#requirePage(pageId);
    this.noteActivation(pageId);
    await this.#browser.root.send("Target.activateTarget", { targetId: pageId });
  }

  /** Counts an activation that somebody else carries out. The id may be that of a page, or of its tab or frame. */
  noteActivation(targetId: string): void {
    this.activations++;
    if (this.#browser.targets.get(targetId)?.type === "page") this.activePageId = targetId;
    this.emit("activated", targetId);
  }

  #requirePage(pageId: string): void {
    if (this.#browser.targets.get(pageId)?.type !== "page") throw noSuchPage();
  }
}
