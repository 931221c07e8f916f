import { LaneproofError, messageOf } from "@laneproof/core";
import { type Dialect, SqliteAdapter, SqliteDialect, type SqliteStatement } from "kysely";
import type Database from "libsql";
import { isNoSpace } from "../disk/no-space.ts";
import { openSqliteFile } from "./sqlite-file.ts";

/** More than the store has queries, though a query has one text for each number of rows that it is given. */
const MOST_STATEMENTS = 200;

/** SQLite can change its schema in a transaction, though Kysely does not say so. Migrations then run in one. */
class MigratingInOneTransaction extends SqliteDialect {
  override createAdapter(): SqliteAdapter {
    return new (class extends SqliteAdapter {
      override get supportsTransactionalDdl(): boolean {
        return true;
      }
    })();
  }
}

export function sqliteDialect(path: string): Dialect {
  let database = connect(path);
  // By their text, the one used longest ago first.
  const statements = new Map<string, SqliteStatement>();
  const close = (): void => {
    statements.clear();
    database.close();
  };
  // libsql 0.5 leaves a statement running that failed on a lock, and cannot reset it. From then on that
  // connection's writes would succeed and never be committed.
  const guarded = <Result>(execute: () => Result): Result => {
    try {
      return execute();
    } catch (error) {
      if (/^SQLITE_(BUSY|LOCKED)/.test(String((error as { code?: unknown }).code))) {
        close();
        database = connect(path);
      }
      throw failure(error);
    }
  };
  const prepare = (sql: string): SqliteStatement => {
    const statement = guarded(() => database.prepare(sql));
    return {
      // libsql 0.5 has no `reader`, by which kysely tells a query from a change.
      reader: statement.columns().length > 0,
      all: (values) => guarded(() => statement.all(values)),
      // A full disk ends a transaction by itself, and the error of a second rollback would hide that cause.
      run: (values) =>
        sql === "rollback" && !database.inTransaction
          ? { changes: 0, lastInsertRowid: 0 }
          : guarded(() => statement.run(values)),
      iterate: (values) => {
        // Its rows are read later, so no other query may share it.
        statements.delete(sql);
        return statement.iterate(values);
      },
    };
  };
  return new MigratingInOneTransaction({
    database: {
      close: () => {
        checkpoint(database);
        close();
      },
      prepare: (sql) => {
        const statement = statements.get(sql) ?? prepare(sql);
        statements.delete(sql);
        statements.set(sql, statement);
        const [oldest = ""] = statements.keys();
        if (statements.size > MOST_STATEMENTS) statements.delete(oldest);
        return statement;
      },
    },
  });
}

function connect(path: string): Database.Database {
  const database = openSqliteFile(path);
  // On macOS a plain fsync stops at the drive's cache. Other systems ignore `fullfsync`.
  database.exec(
    "PRAGMA busy_timeout = 5000; PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON",
  );
  return database;
}

/** So that the one file of a stopped host is a whole backup. libsql 0.5 really closes only once its statements are collected. */
function checkpoint(database: Database.Database): void {
  try {
    database.exec("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)");
  } catch {
    // The write-ahead log still has it all.
  }
}

function failure(cause: unknown): LaneproofError {
  const message = isNoSpace(cause)
    ? "The host's disk is full, so its store cannot be written. Ask the operator to free space in the state folder."
    : `The host's store failed (${messageOf(cause)}). Ask the operator to check laneproof.db and its disk.`;
  return new LaneproofError("STORE_FAILED", message, { cause });
}
