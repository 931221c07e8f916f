import type { Kysely } from "kysely";
import { addColumn } from "./add-column.ts";

export async function up(db: Kysely<unknown>): Promise<void> {
  await addColumn(db, "lanes", "ended_at", "text");
  await db.schema.createIndex("lanes_by_end").ifNotExists().on("lanes").columns(["ended_at", "id"]).execute();
  // Without it, dropping one lane reads every lease.
  await db.schema.createIndex("leases_by_lane").ifNotExists().on("leases").column("lane_id").execute();
  await db.schema
    .createTable("epoch_marks")
    .ifNotExists()
    .addColumn("slot", "text", (column) => column.primaryKey())
    .addColumn("epoch", "integer", (column) => column.notNull())
    .execute();
}
