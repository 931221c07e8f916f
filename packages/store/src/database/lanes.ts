import {
  asEpoch,
  type Epoch,
  type LaneEvent,
  type LaneFacts,
  type LaneRecord,
  type LeaseState,
} from "@laneproof/core";
import { type Kysely, type Selectable, sql, type UpdateQueryBuilder, type UpdateResult } from "kysely";
import { NoSpaceRetry } from "../disk/no-space.ts";
import type { Tables } from "../schema/tables.ts";
import type { Writer } from "./hosts.ts";
import { highestDroppedEpoch, LATEST_END } from "./retention.ts";
import type { StoreWatch } from "./store-watch.ts";

/** In a store that is not shared, the `home` of a lane whose record file is still to be written. */
const ONLY_HOME = "here";

export interface StoredLane {
  readonly facts: LaneFacts;
  readonly lease: LeaseState;
  readonly record: LaneRecord | undefined;
  /** The host that opened it. */
  readonly host: string;
  /** The state folder that still has to write its record's file. */
  readonly home: string;
}

/** Lanes, their leases and their histories. A call that has resolved is on disk. */
export class LaneStore {
  readonly #db: Kysely<Tables>;
  readonly #writer: Writer;
  readonly #watch: StoreWatch;
  readonly #retry = new NoSpaceRetry();
  /** Each lane's latest write, while there is one. */
  readonly #writing = new Map<string, Promise<unknown>>();

  constructor(db: Kysely<Tables>, writer: Writer, watch: StoreWatch) {
    this.#watch = watch;
    this.#db = db;
    this.#writer = writer;
  }

  async add(facts: LaneFacts, lease: LeaseState): Promise<void> {
    const row = {
      id: facts.lane.id,
      slot: facts.isolation.slot ?? null,
      facts: JSON.stringify(facts),
      record: null,
      opener: facts.openedBy ? `actor:${facts.openedBy.actor}` : `owner:${facts.declaration?.owner}`,
      ...this.#writer,
    };
    const adding = this.#db.insertInto("lanes").values({ ...row, ...leaseColumns(lease) });
    await this.#retry.write(() => adding.execute());
    this.#watch.reached("epoch", lease.epoch);
  }

  async saveLease(laneId: string, lease: LeaseState): Promise<void> {
    const save = async (tx: Kysely<Tables>): Promise<boolean> => {
      const { numUpdatedRows } = await tx
        .updateTable("lanes")
        .set(leaseColumns(lease))
        .where("id", "=", laneId)
        .where("record", "is", null)
        .executeTakeFirst();
      if (lease.kind === "held")
        await tx
          .insertInto("leases")
          .values({ token_digest: lease.tokenDigest, lane_id: laneId, epoch: lease.epoch })
          .onConflict((conflict) => conflict.doNothing())
          .execute();
      return numUpdatedRows > 0n;
    };
    if (await this.#inOrder(laneId, () => this.#db.transaction().execute(save)))
      this.#watch.reached("epoch", lease.epoch);
  }

  async addEvent(laneId: string, position: number, event: LaneEvent): Promise<void> {
    const row = { lane_id: laneId, position, event: JSON.stringify(event) };
    // It fails along with a write that it waited for, so that a store out of reach costs one time-out and not one each.
    const waitedFor = this.#writing.get(laneId);
    await this.#inOrder(laneId, async () => {
      await waitedFor;
      await this.#db.insertInto("lane_events").values(row).execute();
    });
  }

  /** For a lane of this state folder. It replaces what another host has filed. */
  async end(record: LaneRecord, epoch: Epoch, { owesFile = false } = {}): Promise<void> {
    const ending = this.#ending(record, epoch).set({ home: owesFile ? this.#writer.home || ONLY_HOME : "" });
    await this.#inOrder(record.lane.id, () => ending.execute());
  }

  /** For a lane of another state folder, whose host is gone. */
  async endLost(record: LaneRecord, epoch: Epoch): Promise<void> {
    await this.#ending(record, epoch).where("record", "is", null).execute();
  }

  async find(laneId: string): Promise<StoredLane | undefined> {
    const row = await this.#db.selectFrom("lanes").selectAll().where("id", "=", laneId).executeTakeFirst();
    return row && toLane(row);
  }

  /** Lanes that have no record, and whose host is gone. With SQLite, ask before the first lane is opened. */
  async unfinished(): Promise<StoredLane[]> {
    const rows = await this.#db
      .selectFrom("lanes")
      .selectAll()
      .where("ended_at", "is", null)
      .where("host", "not in", this.#db.selectFrom("hosts").select("id"))
      .execute();
    return rows.map(toLane);
  }

  /** The lanes of this state folder's earlier hosts whose records have no file: another host filed them, or there was no room. */
  async owingFiles(): Promise<StoredLane[]> {
    const { host, home } = this.#writer;
    const all = this.#db.selectFrom("lanes").selectAll();
    const ours =
      home === ""
        ? all.where("home", "=", ONLY_HOME)
        : all.where("home", "=", home).where("host", "<>", host);
    return (await ours.where("ended_at", "is not", null).execute()).map(toLane);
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

  #ending(record: LaneRecord, epoch: Epoch): UpdateQueryBuilder<Tables, "lanes", "lanes", UpdateResult> {
    const ended = {
      record: JSON.stringify(record),
      ended_at: record.ended.at,
      end_order: sql<number>`coalesce(end_order, ${LATEST_END} + 1)`,
    };
    return this.#db
      .updateTable("lanes")
      .set({ ...ended, ...leaseColumns({ kind: "released", epoch }) })
      .where("id", "=", record.lane.id);
  }

  /** On several connections, a lane's earlier write could otherwise land after a later one. */
  async #inOrder<Result>(laneId: string, work: () => Promise<Result>): Promise<Result> {
    const write = (): Promise<Result> => this.#retry.write(work);
    const written = this.#writing.get(laneId)?.then(write, write) ?? write();
    this.#writing.set(laneId, written);
    return written.finally(() => this.#writing.get(laneId) === written && this.#writing.delete(laneId));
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
    host: row.host,
    home: row.home,
  };
}
