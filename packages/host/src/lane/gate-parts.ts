import type { AdmissionSnapshot, Cause, LaneTerms, ParsedRequest } from "@laneproof/core";
import type { Causes } from "../causes/causes.ts";
import type { DoorRequest } from "../http/request.ts";
import type { LaneEffects } from "../ledger/lane-effects.ts";
import type { Chain, OutcomeTracker } from "../ledger/outcome-tracker.ts";
import type { LanePolicy } from "../policy/lane-policy.ts";
import type { Signal } from "../runtime/signals.ts";
import type { Trace } from "../runtime/tracing.ts";
import type { LaneSecrets } from "../secrets/lane-secrets.ts";
import type { AccountGuard } from "./account-guard.ts";
import type { Bodies } from "./bodies.ts";
import type { LaneGrants } from "./grants.ts";
import type { HistoryRecorder } from "./history.ts";
import type { KeptDocuments } from "./kept-documents.ts";
import type { LaneLease } from "./lease.ts";
import type { LaneObserver } from "./observer.ts";
import type { LaneOrigins } from "./origins.ts";
import type { Takeover } from "./takeover.ts";

export interface GateParts {
  readonly terms: LaneTerms;
  readonly grants: LaneGrants;
  readonly secrets: LaneSecrets;
  readonly policy: LanePolicy;
  readonly lease: LaneLease;
  readonly history: HistoryRecorder;
  readonly bodies: Bodies;
  readonly causes: Causes;
  readonly effects: LaneEffects;
  readonly outcomes: OutcomeTracker;
  readonly account: AccountGuard;
  readonly kept: KeptDocuments;
  readonly takeover: Takeover;
  readonly origins: LaneOrigins;
  /** The trace of the call that opened the lane. */
  readonly trace: Trace;
  readonly observer?: LaneObserver | undefined;
}

/** What is captured of a request or a WebSocket message as it reaches the door, before any `await`. */
export interface Arrival {
  readonly snapshot: Pick<AdmissionSnapshot, "arrival" | "terms" | "keptScripts" | "overRate" | "account">;
  /** The lane's count of them, by which a withdrawal since then shows. */
  readonly narrowings: number;
  /** For a message, the request that opened its WebSocket. */
  readonly door: DoorRequest;
  readonly abandoned: Signal;
  readonly causeOf: (request: ParsedRequest) => Cause;
  /** The effects whose outcome it fetches. */
  readonly chain: Chain | undefined;
  readonly held: () => void;
  /** It carries a secret's placeholder, in its right place. */
  readonly signsIn?: true;
}
