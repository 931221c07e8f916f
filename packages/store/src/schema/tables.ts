import type { ActorIdentity } from "@laneproof/core";

/** The rows of the store. Columns that hold JSON name the type inside. */
export interface Tables {
  lanes: {
    id: string;
    slot: string | null;
    host: string;
    /** The state folder that still has to write the record's file. */
    home: string;
    /** `LaneFacts` */
    facts: string;
    epoch: number;
    /** `LeaseState` */
    lease: string;
    /** `LaneRecord`, once the lane has ended. */
    record: string | null;
    /** The record's `ended.at`. */
    ended_at: string | null;
    /** It rises as lanes end. Retention goes by it, because a clock can be wrong. */
    end_order: number | null;
    /** Whose share of retention it counts against. */
    opener: string;
  };
  /** `lane-ages` has the highest `end_order` that it knows of, and `Ages`. `write-test` is written to see that one can be. */
  store_notes: { name: "lane-ages" | "retention" | "write-test"; figure: number; note: string };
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
    /** Who wrote it last, and at which revision of the ledger. */
    host: string;
    revision: number;
  };
  /** One row. */
  store_facts: { id: string; seed: string; key_check: string | null; revision: number };
  hosts: { id: string; home: string; device: string; url: string; expires_at: number; ttl_ms: number };
  slot_owners: { slot: string; host: string; lane_id: string; holder: string };
  claims: {
    lane_id: string;
    host: string;
    /** `Claim[]` */
    claims: string;
  };
  lane_events: {
    lane_id: string;
    position: number;
    /** `LaneEvent` */
    event: string;
  };
  lane_browsing: {
    lane_id: string;
    position: number;
    /** `BrowsingEvent` */
    event: string;
  };
  /** What a list of ended lanes needs, so that it reads no record. */
  ended_lanes: {
    lane_id: string;
    /** When it ended, and its id. */
    place: string;
    search: string;
    /** `EndedLane` */
    lane: string;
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
    author: string;
    /** Its `DraftStatus`, unless `revision` shows that it is overtaken. */
    state: string;
    revision: number;
    /** The version that it became. */
    version: number | null;
    /** 1 once its author knows how it ended. */
    seen: number;
  };
  pairing_codes: ActorIdentity & { digest: string; expires_at: string };
  actor_credentials: ActorIdentity & { digest: string };
}
