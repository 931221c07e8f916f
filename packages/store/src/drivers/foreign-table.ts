import { pathToFileURL } from "node:url";
import Database from "libsql";

const BUSY_MS = 200;

/** Every row of a table in another program's SQLite file, which is neither made nor changed. */
export function readForeignTable(file: string, table: string): Record<string, unknown>[] {
  // libsql 0.5 ignores its `readonly` option.
  const database = new Database(`${pathToFileURL(file).href}?mode=ro`);
  try {
    database.exec(`PRAGMA busy_timeout = ${BUSY_MS}`);
    return database.prepare(`SELECT * FROM "${table}"`).all() as Record<string, unknown>[];
  } finally {
    database.close();
  }
}
