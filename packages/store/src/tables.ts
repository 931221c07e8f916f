import type { ActorIdentity } from "@laneproof/core";

/** The rows of the store. Columns that hold JSON name the type inside. */
export interface Tables {
  lanes: {
    id: string;
    slot: string | null;
    /** `LaneFacts` */
    facts: string;
    epoch: number;
    /** `LeaseState` */
    lease: string;
    /** `LaneRecord`, once the lane has ended. */
    record: string | null;
    /** The record's `ended.at`. Retention goes by it. */
    ended_at: string | null;
  };
  /** The highest epoch among the lanes that retention has dropped, by slot. */
  epoch_marks: { slot: string; epoch: number };
  /** Every lease ever given, so that an old token is told that it is stale. */
  leases: { token_digest: string; lane_id: string; epoch: number };
  effects: {
    id: string;
    lane_id: string;
    /** 1 while it blocks others. */
    open: number;
    /** `StoredEffect` */
    effect: string;
  };
  lane_events: {
    lane_id: string;
    position: number;
    /** `LaneEvent` */
    event: string;
  };
  enrolments: { device: string; public_key: string; source: string | null };
  policies: {
    version: number;
    /** The DSSE envelope. */
    bundle: string;
  };
  policy_drafts: {
    id: string;
    created_at: string;
    /** `Draft` */
    draft: string;
  };
  pairing_codes: ActorIdentity & { digest: string; expires_at: string };
  actor_credentials: ActorIdentity & { digest: string };
}
