import { rmdir } from "node:fs/promises";
import { join } from "node:path";
import type { Binding, LaneFacts, LaneTerms } from "@laneproof/core";
import { makePrivateFolder } from "@laneproof/store";
import { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { Admissions } from "../browser/contexts/sign-out.ts";
import type { Downloads } from "../browser/files/downloads.ts";
import type { SharedBrowser } from "../browser/shared-browser.ts";
import type { ProxyAccess } from "../http/request.ts";
import type { NetworkDoor } from "../network-door/door.ts";
import type { Gate } from "../network-door/gate.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import type { Spares } from "./spares.ts";

/** Where a lane's browser data lives. It is reserved before the lane exists, and released however the lane ends. */
export interface BrowserReservation {
  readonly isolation: LaneFacts["isolation"];
  /** The binding of the slot whose logins the lane has. */
  readonly binding?: Binding;
  readonly downloadsDir: string;
  readonly browserVersion: string;
  /** Takes a spare, if one is ready, and gives its door to `gate`. `openBrowser` then gives that spare's browser. */
  takeSpare?(gate: Gate): NetworkDoor | undefined;
  /** Makes the lane's browser, behind the lane's network door. */
  openBrowser(options: { door: ProxyAccess; downloads: Downloads }): Promise<LaneBrowser>;
  /** Called with each new holder, so that a busy slot can name it. */
  heldBy?(holder: string): void;
  /** Called with the origins that people were admitted to, if their data could outlive the lane. */
  admitted?(admissions: Admissions): void;
  /** Ends the browser, if it was opened, and gives up the reservation. */
  release(): Promise<void>;
}

/** `left` aborts a wait for a slot. */
export type ReserveBrowser = (
  laneId: string,
  terms: LaneTerms,
  left: AbortSignal,
) => Promise<BrowserReservation>;

export interface ContextParts {
  readonly shared: SharedBrowser;
  readonly spares: Spares;
  readonly stateDir: string;
}

/** A fresh context in the shared Chromium. Nothing of it outlives the lane but its downloads. */
export async function reserveContext(
  { shared, spares, stateDir }: ContextParts,
  laneId: string,
): Promise<BrowserReservation> {
  const chromium = await shared.running();
  const downloadsDir = join(stateDir, "downloads", laneId);
  await makePrivateFolder(downloadsDir);
  let browser: LaneBrowser | undefined;
  return {
    isolation: { kind: "context" },
    downloadsDir,
    browserVersion: chromium.facts.version,
    takeSpare: (gate) => {
      const spare = spares.take(chromium);
      browser = spare?.browser;
      return spare?.door.assign(gate);
    },
    openBrowser: async (options) =>
      browser?.useDownloads(options.downloads) ??
      (browser = await LaneBrowser.open({ ...options, chromium, home: "context" })),
    release: async () => {
      if (!chromium.pipe.root.ended) await browser?.dispose();
      // This removes only a folder that is empty.
      await rmdir(downloadsDir).catch(alreadyGone);
    },
  };
}
