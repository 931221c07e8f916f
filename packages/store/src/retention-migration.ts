import type { LaneRecord } from "@laneproof/core";
import type { Kysely, Migration } from "kysely";
import { addColumn } from "./schema-steps.ts";

const ROWS_AT_ONCE = 200;

interface LanesThen {
  lanes: { id: string; record: string | null; ended_at: string | null };
}

/** "0004-retention" */
export const RETENTION_MIGRATION: Migration = {
  async up(db: Kysely<LanesThen>): Promise<void> {
    await addColumn(db, "lanes", "ended_at", "text");
    await db.schema
      .createIndex("lanes_by_end")
      .ifNotExists()
      .on("lanes")
      .columns(["ended_at", "id"])
      .execute();
    // Without it, dropping one lane reads every lease.
    await db.schema.createIndex("leases_by_lane").ifNotExists().on("leases").column("lane_id").execute();
    await db.schema
      .createTable("epoch_marks")
      .ifNotExists()
      .addColumn("slot", "text", (column) => column.primaryKey())
      .addColumn("epoch", "integer", (column) => column.notNull())
      .execute();
    await dateEndedLanes(db);
  },
};

/** "0006-history-order". Lanes that had ended come first, and have one share of retention between them. */
export const HISTORY_ORDER_MIGRATION: Migration = {
  async up(db: Kysely<{ lanes: { ended_at: string | null; end_order: number | null } }>): Promise<void> {
    await addColumn(db, "lanes", "opener", "text", (column) => column.notNull().defaultTo(""));
    await addColumn(db, "lanes", "end_order", "bigint");
    await db.updateTable("lanes").set({ end_order: 1 }).where("ended_at", "is not", null).execute();
    // Retention reads these of every lane, and in the table they come after a whole record.
    await db.schema
      .createIndex("lanes_by_end_order")
      .ifNotExists()
      .on("lanes")
      .columns(["end_order", "ended_at", "id", "opener"])
      .execute();
    await db.schema
      .createTable("store_notes")
      .ifNotExists()
      .addColumn("name", "text", (column) => column.primaryKey())
      .addColumn("figure", "bigint", (column) => column.notNull())
      .addColumn("note", "text", (column) => column.notNull())
      .execute();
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
