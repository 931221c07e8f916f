import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { LaneproofError, messageOf } from "@laneproof/core";
import { type Dialect, Kysely, type RawBuilder, sql } from "kysely";
import { postgresDialect, requireSessions, withoutPassword } from "../drivers/postgres.ts";
import { sqliteDialect } from "../drivers/sqlite.ts";
import { giveIdentity } from "../schema/0005-hosts.ts";
import { migrate, refuseUnreleased } from "../schema/migrate.ts";
import type { Tables } from "../schema/tables.ts";
import { EffectStore } from "./effects.ts";
import { HostStore, type Writer } from "./hosts.ts";
import { LaneStore } from "./lanes.ts";
import { LedgerTransaction } from "./ledger-transaction.ts";
import { PolicyStore } from "./policies.ts";
import { RetentionStore } from "./retention.ts";
import { type Progress, progressOf, type StoreHead, StoreLost } from "./store-head.ts";
import { StoreWatch } from "./store-watch.ts";

const MOST_CONNECTIONS = 8;

/** The one expression that differs between the two databases: milliseconds since 1970. */
const NOW = {
  sqlite: sql<number>`(unixepoch('subsec') * 1000)`,
  postgres: sql<number>`floor(extract(epoch from clock_timestamp()) * 1000)::float8`,
};

export interface Store {
  /** Whether other hosts may use it too. */
  readonly shared: boolean;
  readonly lanes: LaneStore;
  readonly effects: EffectStore;
  readonly policies: PolicyStore;
  readonly retention: RetentionStore;
  readonly hosts: HostStore;
  ledgerTransaction(work: (transaction: LedgerTransaction) => Promise<void>): Promise<void>;
  /** Reads from the database, and rejects if it cannot. It has no deadline of its own. */
  ping(): Promise<void>;
  /** The same for a write, which goes to the disk. */
  testWrite(): Promise<void>;
  /** Writes this store's progress to `head` from now on. */
  reportTo(head: StoreHead): Promise<void>;
  close(): Promise<void>;
}

/** Is given a database's progress before anything is made or changed in it, or nothing if it has no store. It throws to refuse it. */
export type StoreCheck = (found: Progress | undefined) => void;

/** Opens the SQLite file at `path`, making or migrating it as needed. A file that cannot be read is left as it is. */
export async function openStore(path: string, inspect?: StoreCheck): Promise<Store> {
  try {
    // Opening an empty file would also discard a write-ahead log beside it.
    if (!statSync(path, { throwIfNoEntry: false })?.size) inspect?.(undefined);
    return await open(sqliteDialect(path), NOW.sqlite, { host: "", home: "" }, inspect);
  } catch (error) {
    const cause = error instanceof LaneproofError ? error.cause : error;
    if (cause === undefined) throw error;
    if (/^SQLITE_(CORRUPT|NOTADB)/.test(String((cause as { code?: unknown }).code)))
      throw new DamagedStore(`The store ${path} is damaged or cut short (${messageOf(cause)}).`, { cause });
    throw new LaneproofError(
      "STORE_FAILED",
      `The store ${path} cannot be opened (${messageOf(cause)}). Check that its disk has room, and that this user may write to it.`,
      { cause },
    );
  }
}

/** SQLite cannot read the file. */
export class DamagedStore extends StoreLost {}

/** Opens a PostgreSQL database, making or migrating its tables as needed. `home` names the caller's state folder. */
export async function openSharedStore(
  url: URL,
  options: { home: string; timeoutMs: number; inspect?: StoreCheck },
): Promise<Store> {
  const writer = { host: `host-${randomBytes(8).toString("hex")}`, home: options.home };
  try {
    await requireSessions(url, options.timeoutMs);
    const dialect = await postgresDialect(url, options.timeoutMs, MOST_CONNECTIONS);
    return await open(
      dialect,
      NOW.postgres,
      writer,
      options.inspect,
      await postgresDialect(url, options.timeoutMs, 1),
    );
  } catch (error) {
    const cause = error instanceof LaneproofError ? error.cause : error;
    if (cause === undefined) throw error;
    throw new LaneproofError(
      "STORE_FAILED",
      `The store ${withoutPassword(url)} cannot be opened (${messageOf(cause)}). Check that the database exists and is running, and that this user may create tables in it. LANEPROOF_STORE_PASSWORD can give the password.`,
      { cause },
    );
  }
}

/** `forRenewals` is a connection of its own, so that a flood of queries cannot delay the host's heartbeat. */
async function open(
  dialect: Dialect,
  now: RawBuilder<number>,
  writer: Writer,
  inspect: StoreCheck | undefined,
  forRenewals?: Dialect,
): Promise<Store> {
  const db = new Kysely<Tables>({ dialect });
  const watch = await prepare(db, inspect).catch(async (error: unknown) => {
    await db.destroy();
    throw error;
  });
  const heartbeatDb = forRenewals && new Kysely<Tables>({ dialect: forRenewals });
  const lanes = new LaneStore(db, writer, watch);
  return {
    shared: writer.host !== "",
    lanes,
    effects: new EffectStore(db, writer, watch),
    policies: new PolicyStore(db, watch),
    retention: new RetentionStore(db),
    hosts: new HostStore(db, heartbeatDb ?? db, writer, now, watch),
    ledgerTransaction: (work) => LedgerTransaction.run(db, writer, watch, work),
    ping: async () => {
      await db.selectFrom("lanes").select("id").limit(1).execute();
    },
    testWrite: async () => {
      await db
        .insertInto("store_notes")
        .values({ name: "write-test", figure: 0, note: "" })
        .onConflict((conflict) =>
          conflict.column("name").doUpdateSet({ figure: sql`store_notes.figure + 1` }),
        )
        .execute();
    },
    reportTo: async (head) => {
      watch.reached("epoch", await lanes.highestEpoch());
      await watch.reportTo(head, writer.host !== "");
    },
    close: () => db.destroy().finally(() => heartbeatDb?.destroy()),
  };
}

async function prepare(db: Kysely<Tables>, inspect: StoreCheck | undefined): Promise<StoreWatch> {
  await refuseUnreleased(db);
  inspect?.(await progressOf(db));
  await migrate(db);
  // A store whose rows were all deleted keeps its tables, and no migration makes this row again.
  if ((await progressOf(db)) === undefined) await giveIdentity(db);
  const progress = await progressOf(db);
  if (progress === undefined) throw new Error("it lacks some of its tables");
  return new StoreWatch(progress);
}
