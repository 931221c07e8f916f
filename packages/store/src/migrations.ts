import { LaneproofError } from "@laneproof/core";
import { type Kysely, type Migration, Migrator } from "kysely";
import { HOSTS_MIGRATION } from "./hosts.ts";
import { POLICY_MIGRATION } from "./policies.ts";
import { HISTORY_ORDER_MIGRATION, RETENTION_MIGRATION } from "./retention-migration.ts";

/**
 * The store's format version is the last of these. What a released migration makes never changes: add another.
 * Those that are due run in one transaction. Each step also bears repeating, since a SQLite file may have been left
 * with half of a migration by a version that had no such transaction.
 */
const MIGRATIONS: Record<string, Migration> = {
  "0001-lanes": {
    async up(db): Promise<void> {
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
      await db.schema
        .createIndex("lanes_by_slot")
        .ifNotExists()
        .on("lanes")
        .columns(["slot", "epoch"])
        .execute();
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
    },
  },
  "0002-effects": {
    async up(db): Promise<void> {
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
    },
  },
  "0003-policy": POLICY_MIGRATION,
  "0004-retention": RETENTION_MIGRATION,
  "0005-hosts": HOSTS_MIGRATION,
  "0006-history-order": HISTORY_ORDER_MIGRATION,
};

export async function migrate<Tables>(db: Kysely<Tables>): Promise<void> {
  const migrator = new Migrator({ db, provider: { getMigrations: () => Promise.resolve(MIGRATIONS) } });
  const { error } = await migrator.migrateToLatest();
  if (error === undefined) return;
  if (error instanceof Error && error.message.startsWith("corrupted migrations")) {
    throw new LaneproofError(
      "STORE_FAILED",
      "The store was written by a newer laneproof. Upgrade, or use another state folder.",
    );
  }
  throw error instanceof Error ? error : new Error("A migration failed.", { cause: error });
}
