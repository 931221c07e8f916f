import { closeSync, openSync } from "node:fs";
import Database from "libsql";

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
