import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { Pages } from "../browser/contexts/pages.ts";
import type { Uploads } from "../browser/files/uploads.ts";
import type { NetworkDoor } from "../network-door/door.ts";
import type { LaneGate } from "./gate.ts";
import type { GateParts } from "./gate-parts.ts";
import type { Presentation } from "./presentation.ts";
import type { ReadinessScreenshots } from "./readiness-screenshots.ts";
import type { Records } from "./records.ts";
import type { BrowserReservation } from "./reservation.ts";

/** What a lane is made of. Only this folder sees it: everything else goes through `Lane`. */
export interface LaneParts extends Omit<GateParts, "bodies" | "observer"> {
  readonly gate: LaneGate;
  readonly door: NetworkDoor;
  readonly reservation: BrowserReservation;
  readonly browser: LaneBrowser;
  readonly pages: Pages;
  readonly uploads: Uploads;
  readonly presentation: Presentation;
  readonly screenshots: ReadinessScreenshots;
  readonly records: Records;
  /** How long an expired lane waits for the operator before it is released. */
  readonly graceMs: number;
}
