import type { Kysely } from "kysely";
import { addColumn } from "./add-column.ts";

/** Lanes that had ended come first in the order, and have one share of retention between them. */
export async function up(
  db: Kysely<{ lanes: { ended_at: string | null; end_order: number | null } }>,
): Promise<void> {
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
}
