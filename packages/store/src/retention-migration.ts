import type { LaneRecord } from "@laneproof/core";
import type { Kysely, Migration } from "kysely";

const ROWS_AT_ONCE = 200;

interface LanesThen {
  lanes: { id: string; record: string | null; ended_at: string | null };
}

/** "0004-retention" */
export const RETENTION_MIGRATION: Migration = {
  async up(db: Kysely<LanesThen>): Promise<void> {
    await db.schema.alterTable("lanes").addColumn("ended_at", "text").execute();
    await db.schema.createIndex("lanes_by_end").on("lanes").columns(["ended_at", "id"]).execute();
    // Without it, dropping one lane reads every lease.
    await db.schema.createIndex("leases_by_lane").on("leases").column("lane_id").execute();
    await db.schema
      .createTable("epoch_marks")
      .addColumn("slot", "text", (column) => column.primaryKey())
      .addColumn("epoch", "integer", (column) => column.notNull())
      .execute();
    // SQLite's migrations have no transaction of their own, and each row would be synced by itself.
    await (db.isTransaction ? dateEndedLanes(db) : db.transaction().execute(dateEndedLanes));
  },
};

async function dateEndedLanes(db: Kysely<LanesThen>): Promise<void> {
  const undated = db
    .selectFrom("lanes")
    .select(["id", "record"])
    .where("record", "is not", null)
    .where("ended_at", "is", null)
    .limit(ROWS_AT_ONCE);
  for (let rows = await undated.execute(); rows.length > 0; rows = await undated.execute()) {
    for (const { id, record } of rows) {
      const { ended } = JSON.parse(record ?? "") as LaneRecord;
      await db.updateTable("lanes").set({ ended_at: ended.at }).where("id", "=", id).execute();
    }
  }
}
