import { rmdir } from "node:fs/promises";
import { join } from "node:path";
import type { Binding, LaneFacts } from "@laneproof/core";
import { makePrivateFolder } from "@laneproof/store";
import type { SharedBrowser } from "../browser/shared-browser.ts";
import { alreadyGone } from "../deadline.ts";
import type { Gate, NetworkDoor, ProxyAccess } from "../network-door/index.ts";
import type { Downloads } from "./downloads.ts";
import { LaneBrowser } from "./lane-browser.ts";
import type { Admissions } from "./sign-out.ts";
import type { Spares } from "./spares.ts";

/** Where a lane's browser data lives. They are reserved before the lane exists, and vacated however it ends. */
export interface Premises {
  readonly isolation: LaneFacts["isolation"];
  /** Of the slot whose logins the lane has. */
  readonly binding?: Binding;
  readonly downloadsDir: string;
  readonly browserVersion: string;
  /** Takes a spare, if one is ready, and gives its door to `gate`. `enter` then gives that spare's browser. */
  takeSpare?(gate: Gate): NetworkDoor | undefined;
  /** Makes the lane's browser, behind the lane's network door. */
  enter(options: { door: ProxyAccess; downloads: Downloads }): Promise<LaneBrowser>;
  /** Is told of a new holder, so that a busy slot can name it. */
  heldBy?(holder: string): void;
  /** Is told where people have been admitted to, if the data of those origins could outlive the lane. */
  admitted?(admissions: Admissions): void;
  /** Ends the browser, if it was entered, and gives up the reservation. */
  vacate(): Promise<void>;
}

/** A fresh context in the shared Chromium. Nothing of it outlives the lane but its downloads. */
export async function reserveContext(
  shared: SharedBrowser,
  spares: Spares,
  stateDir: string,
  laneId: string,
): Promise<Premises> {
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
    enter: async (options) =>
      browser?.furnish(options.downloads) ??
      (browser = await LaneBrowser.open({ ...options, chromium, home: "context" })),
    vacate: async () => {
      if (!chromium.pipe.root.ended) await browser?.dispose();
      // This removes only a folder that is empty.
      await rmdir(downloadsDir).catch(alreadyGone);
    },
  };
}
