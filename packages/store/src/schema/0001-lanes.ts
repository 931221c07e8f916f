import type { Kysely } from "kysely";

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable("lanes")
    .ifNotExists()
    .addColumn("id", "text", (column) => column.primaryKey())
    .addColumn("slot", "text")
    .addColumn("facts", "text", (column) => column.notNull())
    .addColumn("epoch", "integer", (column) => column.notNull())
    .addColumn("lease", "text", (column) => column.notNull())
    .addColumn("record", "text")
    .execute();
  await db.schema.createIndex("lanes_by_slot").ifNotExists().on("lanes").columns(["slot", "epoch"]).execute();
  await db.schema
    .createTable("leases")
    .ifNotExists()
    .addColumn("token_digest", "text", (column) => column.primaryKey())
    .addColumn("lane_id", "text", (column) => column.notNull().references("lanes.id").onDelete("cascade"))
    .addColumn("epoch", "integer", (column) => column.notNull())
    .execute();
  await db.schema
    .createTable("lane_events")
    .ifNotExists()
    .addColumn("lane_id", "text", (column) => column.notNull().references("lanes.id").onDelete("cascade"))
    .addColumn("position", "integer", (column) => column.notNull())
    .addColumn("event", "text", (column) => column.notNull())
    .addPrimaryKeyConstraint("lane_events_key", ["lane_id", "position"])
    .execute();
}
