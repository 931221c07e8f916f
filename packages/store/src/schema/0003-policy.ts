import type { Kysely } from "kysely";

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable("enrolments")
    .ifNotExists()
    .addColumn("device", "text", (column) => column.primaryKey())
    .addColumn("public_key", "text", (column) => column.notNull())
    .addColumn("source", "text")
    .execute();
  await db.schema
    .createTable("policies")
    .ifNotExists()
    .addColumn("version", "integer", (column) => column.primaryKey())
    .addColumn("bundle", "text", (column) => column.notNull())
    .execute();
  await db.schema
    .createTable("policy_drafts")
    .ifNotExists()
    .addColumn("id", "text", (column) => column.primaryKey())
    .addColumn("created_at", "text", (column) => column.notNull())
    .addColumn("draft", "text", (column) => column.notNull())
    .execute();
  for (const name of ["pairing_codes", "actor_credentials"]) {
    const table = db.schema
      .createTable(name)
      .ifNotExists()
      .addColumn("digest", "text", (column) => column.primaryKey())
      .addColumn("device", "text", (column) => column.notNull())
      .addColumn("actor", "text", (column) => column.notNull())
      .addColumn("generation", "integer", (column) => column.notNull());
    const expiring = table.addColumn("expires_at", "text", (column) => column.notNull());
    await (name === "pairing_codes" ? expiring : table).execute();
  }
}
