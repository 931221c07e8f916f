import { randomBytes } from "node:crypto";
import type { Kysely } from "kysely";
import { addColumn } from "./add-column.ts";
import type { Tables } from "./tables.ts";

export async function up(db: Kysely<Tables>): Promise<void> {
  await db.schema
    .createTable("store_facts")
    .ifNotExists()
    .addColumn("id", "text", (column) => column.primaryKey())
    .addColumn("seed", "text", (column) => column.notNull())
    .addColumn("key_check", "text")
    .addColumn("revision", "bigint", (column) => column.notNull())
    .execute();
  await giveIdentity(db);
  await db.schema
    .createTable("hosts")
    .ifNotExists()
    .addColumn("id", "text", (column) => column.primaryKey())
    .addColumn("home", "text", (column) => column.notNull())
    .addColumn("device", "text", (column) => column.notNull())
    .addColumn("url", "text", (column) => column.notNull())
    .addColumn("expires_at", "double precision", (column) => column.notNull())
    .addColumn("ttl_ms", "integer", (column) => column.notNull())
    .execute();
  await db.schema
    .createTable("slot_owners")
    .ifNotExists()
    .addColumn("slot", "text", (column) => column.primaryKey())
    .addColumn("host", "text", (column) => column.notNull().references("hosts.id").onDelete("cascade"))
    .addColumn("lane_id", "text", (column) => column.notNull())
    .addColumn("holder", "text", (column) => column.notNull())
    .execute();
  await db.schema
    .createTable("claims")
    .ifNotExists()
    .addColumn("lane_id", "text", (column) => column.primaryKey())
    .addColumn("host", "text", (column) => column.notNull().references("hosts.id").onDelete("cascade"))
    .addColumn("claims", "text", (column) => column.notNull())
    .execute();
  for (const name of ["host", "home"])
    await addColumn(db, "lanes", name, "text", (column) => column.notNull().defaultTo(""));
  await db.schema.createIndex("lanes_by_home").ifNotExists().on("lanes").column("home").execute();
  await addColumn(db, "effects", "host", "text", (column) => column.notNull().defaultTo(""));
  await addColumn(db, "effects", "revision", "bigint", (column) => column.notNull().defaultTo(0));
  await db.schema.createIndex("effects_by_revision").ifNotExists().on("effects").column("revision").execute();
}

/** Gives a store that has none its id and seed. */
export async function giveIdentity(db: Kysely<Tables>): Promise<void> {
  const [id, seed] = [`store-${randomBytes(8).toString("hex")}`, randomBytes(32).toString("hex")];
  if ((await db.selectFrom("store_facts").select("id").executeTakeFirst()) === undefined)
    await db.insertInto("store_facts").values({ id, seed, key_check: null, revision: 0 }).execute();
}
