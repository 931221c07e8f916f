import {
  asEpoch,
  type BrowsingEvent,
  type EndedLane,
  type Epoch,
  type LaneEvent,
  type LaneFacts,
  type LaneRecord,
  type LaneStory,
  type LeaseState,
  type PageQuery,
} from "@laneproof/core";
import { type Kysely, type Selectable, sql } from "kysely";
import { NoSpaceRetry } from "../disk/no-space.ts";
import { endedLaneRow } from "../schema/ended-lane-row.ts";
import type { Tables } from "../schema/tables.ts";
import type { Writer } from "./hosts.ts";
import { highestDroppedEpoch, LATEST_END } from "./retention.ts";
import type { StoreWatch } from "./store-watch.ts";

/** In a store that is not shared, the `home` of a lane whose record file is still to be written. */
const ONLY_HOME = "here";

const ROWS_IN_A_STATEMENT = 500;

export interface StoredLane {
  readonly facts: LaneFacts;
  readonly lease: LeaseState;
  readonly record: LaneRecord | undefined;
  /** The host that opened it. */
  readonly host: string;
  /** The state folder that still has to write its record's file. */
  readonly home: string;
}

/** A lane's pages and dialogs from position `from` on. Those before `keptFrom` are dropped. */
export interface BrowsingBatch {
  readonly laneId: string;
  readonly from: number;
  readonly events: readonly BrowsingEvent[];
  readonly keptFrom: number;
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

  /** In one transaction, so that many lanes cost one flush of the disk. */
  async saveBrowsing(batches: readonly BrowsingBatch[]): Promise<void> {
    await this.#db.transaction().execute(async (tx) => {
      for (const { laneId, from, events, keptFrom } of batches) {
        await tx
          .deleteFrom("lane_browsing")
          .where("lane_id", "=", laneId)
          .where((row) => row.or([row("position", "<", keptFrom), row("position", ">=", from)]))
          .execute();
        const rows = events.map((event, at) => ({
          lane_id: laneId,
          position: from + at,
          event: JSON.stringify(event),
        }));
        for (let at = 0; at < rows.length; at += ROWS_IN_A_STATEMENT)
          await tx
            .insertInto("lane_browsing")
            .values(rows.slice(at, at + ROWS_IN_A_STATEMENT))
            .execute();
      }
    });
  }

  /** For a lane of this state folder. It replaces what another host has filed. */
  async end(record: LaneRecord, epoch: Epoch, { owesFile = false } = {}): Promise<void> {
    const home = owesFile ? this.#writer.home || ONLY_HOME : "";
    await this.#inOrder(record.lane.id, () => this.#file(record, epoch, home));
  }

  /** For a lane of another state folder, whose host is gone. */
  async endLost(record: LaneRecord, epoch: Epoch): Promise<void> {
    await this.#file(record, epoch, undefined);
  }

  /** One page of the lanes that have a record, the last to end first. A word may be a lane's id, or part of its name or owner. */
  async ended({
    words,
    before,
    limit,
  }: PageQuery): Promise<{ lanes: EndedLane[]; next: string | undefined }> {
    let query = this.#db.selectFrom("ended_lanes").select(["place", "lane"]);
    if (before !== undefined) query = query.where("place", "<", before);
    for (const word of words) {
      const pattern = `%${word.replaceAll(/[!%_]/g, "!$&")}%`;
      query = query.where(sql<boolean>`(search like ${pattern} escape '!' or lane_id = ${word})`);
    }
    const rows = await query
      .orderBy("place", "desc")
      .limit(limit + 1)
      .execute();
    return {
      lanes: rows.slice(0, limit).map(({ lane }) => JSON.parse(lane) as EndedLane),
      next: rows.length > limit ? rows[limit - 1]?.place : undefined,
    };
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

  /** What was written of a lane while it was open. */
  async story(facts: LaneFacts): Promise<LaneStory> {
    const rows = await this.#db
      .selectFrom("lane_browsing")
      .select(["position", "event"])
      .where("lane_id", "=", facts.lane.id)
      .orderBy("position")
      .execute();
    return {
      facts,
      history: await this.history(facts.lane.id),
      browsing: rows.map(({ event }) => JSON.parse(event) as BrowsingEvent),
      leftOut: { browsing: rows[0]?.position || undefined },
    };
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

  /** With no `home`, the lane is another state folder's, and a record that it already has stays. */
  async #file(record: LaneRecord, epoch: Epoch, home: string | undefined): Promise<void> {
    const ended = {
      record: JSON.stringify(record),
      ended_at: record.ended.at,
      end_order: sql<number>`coalesce(end_order, ${LATEST_END} + 1)`,
    };
    const lease = leaseColumns({ kind: "released", epoch, ...(record.ended.stoppedBy && { stopped: true }) });
    const row = endedLaneRow(record);
    await this.#db.transaction().execute(async (tx) => {
      const { numUpdatedRows } = await tx
        .updateTable("lanes")
        .set({ ...ended, ...lease, home })
        .where("id", "=", record.lane.id)
        .$if(home === undefined, (update) => update.where("record", "is", null))
        .executeTakeFirst();
      if (numUpdatedRows === 0n) return;
      await tx
        .insertInto("ended_lanes")
        .values(row)
        .onConflict((conflict) => conflict.column("lane_id").doUpdateSet(row))
        .execute();
    });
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
