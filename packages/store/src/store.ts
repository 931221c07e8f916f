import { randomBytes } from "node:crypto";
import { LaneproofError, messageOf } from "@laneproof/core";
import { type Dialect, Kysely, type RawBuilder, sql } from "kysely";
import { EffectStore } from "./effects.ts";
import { HostStore, type Writer } from "./hosts.ts";
import { LaneStore } from "./lanes.ts";
import { LedgerTurn } from "./ledger-turn.ts";
import { migrate } from "./migrations.ts";
import { PolicyStore } from "./policies.ts";
import { postgresDialect, withoutPassword } from "./postgres.ts";
import { RetentionStore } from "./retention.ts";
import { sqliteDialect } from "./sqlite.ts";
import type { Tables } from "./tables.ts";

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
  takeTurn(work: (turn: LedgerTurn) => Promise<void>): Promise<void>;
  /** Reads from the database, and rejects if it cannot. It has no deadline of its own. */
  ping(): Promise<void>;
  close(): Promise<void>;
}

/** Opens the SQLite file at `path`, making or migrating it as needed. A file that cannot be read is left as it is. */
export async function openStore(path: string): Promise<Store> {
  try {
    return await open(sqliteDialect(path), NOW.sqlite, { host: "", home: "" });
  } catch (cause) {
    if (cause instanceof LaneproofError) throw cause;
    throw new LaneproofError(
      "STORE_FAILED",
      `The store ${path} cannot be opened (${messageOf(cause)}). Restore it from a backup, or use another state folder.`,
      { cause },
    );
  }
}

/** Opens a PostgreSQL database, making or migrating its tables as needed. `home` names the caller's state folder. */
export async function openSharedStore(
  url: URL,
  options: { home: string; patienceMs: number },
): Promise<Store> {
  const writer = { host: `host-${randomBytes(8).toString("hex")}`, home: options.home };
  try {
    const dialect = await postgresDialect(url, options.patienceMs, MOST_CONNECTIONS);
    return await open(dialect, NOW.postgres, writer, await postgresDialect(url, options.patienceMs, 1));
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

/** `forRenewals` is a connection of its own, so that no flood of calls can make a host lose its place. */
async function open(
  dialect: Dialect,
  now: RawBuilder<number>,
  writer: Writer,
  forRenewals?: Dialect,
): Promise<Store> {
  const db = new Kysely<Tables>({ dialect });
  await migrate(db).catch(async (error: unknown) => {
    await db.destroy();
    throw error;
  });
  const lifeline = forRenewals && new Kysely<Tables>({ dialect: forRenewals });
  return {
    shared: writer.host !== "",
    lanes: new LaneStore(db, writer),
    effects: new EffectStore(db, writer),
    policies: new PolicyStore(db),
    retention: new RetentionStore(db),
    hosts: new HostStore(db, lifeline ?? db, writer, now),
    takeTurn: (work) => LedgerTurn.take(db, writer, work),
    ping: async () => {
      await db.selectFrom("lanes").select("id").limit(1).execute();
    },
    close: () => db.destroy().finally(() => lifeline?.destroy()),
  };
}
