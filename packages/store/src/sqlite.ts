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
  const database = openSqliteFile(path);
  database.exec(
    "PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON",
  );
  // By their text, the one used longest ago first.
  const statements = new Map<string, SqliteStatement>();
  return new SqliteDialect({
    database: {
      close: () => {
        statements.clear();
        database.close();
      },
      prepare: (sql) => {
        const statement = statements.get(sql) ?? prepare(database, sql, () => statements.delete(sql));
        statements.delete(sql);
        statements.set(sql, statement);
        const [oldest = ""] = statements.keys();
        if (statements.size > MOST_STATEMENTS) statements.delete(oldest);
        return statement;
      },
    },
  });
}

function prepare(database: Database.Database, sql: string, forget: () => void): SqliteStatement {
  const statement = database.prepare(sql);
  return {
    // libsql 0.5 has no `reader`, by which kysely tells a query from a change.
    reader: statement.columns().length > 0,
    all: (values) => statement.all(values),
    run: (values) => statement.run(values),
    iterate: (values) => {
      // Its rows are read later, so no other query may share it.
      forget();
      return statement.iterate(values);
    },
  };
}
