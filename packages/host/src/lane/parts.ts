import type { LaneTerms } from "@laneproof/core";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { Pages } from "../browser/contexts/pages.ts";
import type { Uploads } from "../browser/files/uploads.ts";
import type { Causes } from "../causes/causes.ts";
import type { OutcomeTracker } from "../ledger/outcome-tracker.ts";
import type { LaneEffects } from "../ledger/lane-effects.ts";
import type { NetworkDoor } from "../network-door/door.ts";
import type { LanePolicy } from "../policy/lane-policy.ts";
import type { Trace } from "../runtime/tracing.ts";
import type { AccountGuard } from "./account-guard.ts";
import type { LaneGate } from "./gate.ts";
import type { HistoryRecorder } from "./history.ts";
import type { KeptDocuments } from "./kept-documents.ts";
import type { LaneLease } from "./lease.ts";
import type { LaneOrigins } from "./origins.ts";
import type { Presentation } from "./presentation.ts";
import type { Records } from "./records.ts";
import type { BrowserReservation } from "./reservation.ts";
import type { Takeover } from "./takeover.ts";

/** What a lane is made of. Only this folder sees it: everything else goes through `Lane`. */
export interface LaneParts {
  readonly terms: LaneTerms;
  readonly policy: LanePolicy;
  readonly history: HistoryRecorder;
  readonly lease: LaneLease;
  readonly gate: LaneGate;
  readonly account: AccountGuard;
  readonly door: NetworkDoor;
  readonly reservation: BrowserReservation;
  readonly browser: LaneBrowser;
  readonly pages: Pages;
  readonly uploads: Uploads;
  readonly causes: Causes;
  readonly effects: LaneEffects;
  readonly outcomes: OutcomeTracker;
  readonly kept: KeptDocuments;
  readonly takeover: Takeover;
  readonly origins: LaneOrigins;
  readonly presentation: Presentation;
  readonly records: Records;
  /** The trace of the call that opened the lane. */
  readonly trace: Trace;
  /** How long an expired lane waits for the operator before it is released. */
  readonly graceMs: number;
}
