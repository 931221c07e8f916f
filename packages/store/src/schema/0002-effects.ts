import type { Kysely } from "kysely";

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable("effects")
    .ifNotExists()
    .addColumn("id", "text", (column) => column.primaryKey())
    .addColumn("lane_id", "text", (column) => column.notNull())
    .addColumn("open", "integer", (column) => column.notNull())
    .addColumn("effect", "text", (column) => column.notNull())
    .execute();
  await db.schema.createIndex("effects_by_lane").ifNotExists().on("effects").column("lane_id").execute();
  await db.schema.createIndex("open_effects").ifNotExists().on("effects").column("open").execute();
}
