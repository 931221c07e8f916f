import {
  asEpoch,
  type Epoch,
  type LaneEvent,
  type LaneFacts,
  type LaneRecord,
  type LeaseState,
} from "@laneproof/core";
import type { Kysely, Selectable } from "kysely";
import { highestDroppedEpoch } from "./retention.ts";
import type { Tables } from "./tables.ts";

export interface StoredLane {
  readonly facts: LaneFacts;
  readonly lease: LeaseState;
  readonly record: LaneRecord | undefined;
}

/** Lanes, their leases and their histories. A call that has resolved is on disk. */
export class LaneStore {
  readonly #db: Kysely<Tables>;

  constructor(db: Kysely<Tables>) {
    this.#db = db;
  }

  async add(facts: LaneFacts, lease: LeaseState): Promise<void> {
    const row = {
      id: facts.lane.id,
      slot: facts.isolation.slot ?? null,
      facts: JSON.stringify(facts),
      record: null,
    };
    await this.#db
      .insertInto("lanes")
      .values({ ...row, ...leaseColumns(lease) })
      .execute();
  }

  async saveLease(laneId: string, lease: LeaseState): Promise<void> {
    await this.#db.transaction().execute(async (tx) => {
      await tx
        .updateTable("lanes")
        .set(leaseColumns(lease))
        .where("id", "=", laneId)
        .where("record", "is", null)
        .execute();
      if (lease.kind !== "held") return;
      await tx
        .insertInto("leases")
        .values({ token_digest: lease.tokenDigest, lane_id: laneId, epoch: lease.epoch })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    });
  }

  async addEvent(laneId: string, position: number, event: LaneEvent): Promise<void> {
    await this.#db
      .insertInto("lane_events")
      .values({ lane_id: laneId, position, event: JSON.stringify(event) })
      .execute();
  }

  async end(record: LaneRecord, epoch: Epoch): Promise<void> {
    await this.#db
      .updateTable("lanes")
      .set({
        record: JSON.stringify(record),
        ended_at: record.ended.at,
        ...leaseColumns({ kind: "released", epoch }),
      })
      .where("id", "=", record.lane.id)
      .execute();
  }

  async find(laneId: string): Promise<StoredLane | undefined> {
    const row = await this.#db.selectFrom("lanes").selectAll().where("id", "=", laneId).executeTakeFirst();
    return row && toLane(row);
  }

  /** Lanes that have no record yet. When a host starts, these are the ones that a crash left behind. */
  async unfinished(): Promise<StoredLane[]> {
    return (await this.#db.selectFrom("lanes").selectAll().where("record", "is", null).execute()).map(toLane);
  }

  async ids(): Promise<string[]> {
    return (await this.#db.selectFrom("lanes").select("id").execute()).map(({ id }) => id);
  }

  async history(laneId: string): Promise<LaneEvent[]> {
    const rows = await this.#db
      .selectFrom("lane_events")
      .select("event")
      .where("lane_id", "=", laneId)
      .orderBy("position")
      .execute();
    return rows.map((row) => JSON.parse(row.event) as LaneEvent);
  }

  async findLease(tokenDigest: string): Promise<{ laneId: string; epoch: Epoch } | undefined> {
    const row = await this.#db
      .selectFrom("leases")
      .selectAll()
      .where("token_digest", "=", tokenDigest)
      .executeTakeFirst();
    return row && { laneId: row.lane_id, epoch: asEpoch(row.epoch) };
  }

  /** The highest epoch of any lane, or of any lane on one slot. 0 if there was none. */
  async highestEpoch(slot?: string): Promise<number> {
    const all = this.#db.selectFrom("lanes").select((row) => row.fn.max<number | null>("epoch").as("epoch"));
    const row = await (slot === undefined ? all : all.where("slot", "=", slot)).executeTakeFirst();
    return Math.max(row?.epoch ?? 0, await highestDroppedEpoch(this.#db, slot));
  }
}

function leaseColumns(lease: LeaseState): { epoch: number; lease: string } {
  return { epoch: lease.epoch, lease: JSON.stringify(lease) };
}

function toLane(row: Selectable<Tables["lanes"]>): StoredLane {
  return {
    facts: JSON.parse(row.facts) as LaneFacts,
    lease: JSON.parse(row.lease) as LeaseState,
    record: row.record === null ? undefined : (JSON.parse(row.record) as LaneRecord),
  };
}
