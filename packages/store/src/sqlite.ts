import { closeSync, openSync } from "node:fs";
import { type Dialect, SqliteDialect, type SqliteStatement } from "kysely";
import Database from "libsql";

/** More than the store has queries, though a query has one text for each number of rows that it is given. */
const MOST_STATEMENTS = 200;

/** Opens a SQLite file with mode 0600. SQLite gives its journal files the same mode. */
export function openSqliteFile(path: string): Database.Database {
  try {
    // Only a new file is opened here: closing any descriptor of a file drops this process's POSIX locks on it.
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  return new Database(path);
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
      throw error;
    }
  };
  const prepare = (sql: string): SqliteStatement => {
    const statement = database.prepare(sql);
    return {
      // libsql 0.5 has no `reader`, by which kysely tells a query from a change.
      reader: statement.columns().length > 0,
      all: (values) => guarded(() => statement.all(values)),
      run: (values) => guarded(() => statement.run(values)),
      iterate: (values) => {
        // Its rows are read later, so no other query may share it.
        statements.delete(sql);
        return statement.iterate(values);
      },
    };
  };
  return new SqliteDialect({
    database: {
      close,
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
  database.exec(
    "PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON",
  );
  return database;
}
