import { LaneproofError } from "@laneproof/core";
import { type Kysely, type Migration, Migrator, sql } from "kysely";
import { up as lanes } from "./0001-lanes.ts";
import { up as effects } from "./0002-effects.ts";
import { up as policy } from "./0003-policy.ts";
import { up as retention } from "./0004-retention.ts";
import { up as hosts } from "./0005-hosts.ts";
import { up as historyOrder } from "./0006-history-order.ts";
import { up as drafts } from "./0007-drafts.ts";
import { up as timeline } from "./0008-timeline.ts";

/**
 * The store's format version is the last of these. What a released migration makes never changes: add another.
 * Those that are due run in one transaction. Each step is also idempotent: the first release had no such transaction on
 * SQLite, and a kill could leave half of a migration.
 */
const MIGRATIONS: Record<string, Migration> = {
  "0001-lanes": { up: lanes },
  "0002-effects": { up: effects },
  "0003-policy": { up: policy },
  "0004-retention": { up: retention },
  "0005-hosts": { up: hosts },
  "0006-history-order": { up: historyOrder },
  "0007-drafts": { up: drafts },
  "0008-timeline": { up: timeline },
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

/**
 * The first release applied five migrations before it wrote a row. A store with fewer is either empty, after a kill
 * during its first start, or is older and may lack data that no migration fills in.
 */
export async function refuseUnreleased<Tables>(db: Kysely<Tables>): Promise<void> {
  const hasRow = (query: string): Promise<boolean> =>
    sql
      .raw(`select 1 from ${query} limit 1`)
      .execute(db)
      .then(
        ({ rows }) => rows.length > 0,
        (error: unknown) => (isMissingTable(error) ? false : Promise.reject(error as Error)),
      );
  const early = "(select max(name) as name from kysely_migration) as latest where name < '0005'";
  if (!(await hasRow(early)) || !((await hasRow("lanes")) || (await hasRow("policies")))) return;
  throw new LaneproofError(
    "STORE_FAILED",
    "The store was written by a laneproof from before the first release, and was left as it is. Open it once with the first release, or use another state folder.",
  );
}

export function isMissingTable(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const { code } = error as NodeJS.ErrnoException;
  return code === "42P01" || /^no such (table|column)/.test(error.message) || isMissingTable(error.cause);
}
