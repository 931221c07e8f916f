import type { LaneproofError, Refusal } from "@laneproof/core";
import type { LaneBrowser } from "../lane/lane-browser.ts";
import type { Uploads } from "../lane/uploads.ts";

/** A lane, as one lease may use it. A connection keeps its seat for life, so it never serves a later epoch. */
export interface Seat {
  readonly browser: LaneBrowser;
  readonly uploads: Uploads;
  /** Text copied in this lane. The browser's own clipboard is shared by all lanes, and by the person. */
  readonly clipboard: { text: string };
  /** Counts a tab that this client brings to the front. */
  activated(targetId: string): void;
  mayExportCookies(): boolean;
  /** Why this lease may not act now, or nothing if it may. */
  refusal(): LaneproofError | undefined;
  /** Puts a refusal in the lane's history. */
  refused(refusal: Refusal): void;
}
