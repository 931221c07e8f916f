import { openSqliteFile } from "./sqlite.ts";

export interface Lock {
  release(): void;
}

/**
 * Takes an operating-system lock on `path`, or gives `undefined` at once if somebody has it.
 * The system frees it when its process dies, so there is never a stale lock to judge.
 * It is an exclusive SQLite transaction, which works alike on Linux, macOS and Windows.
 */
export function tryLock(path: string): Lock | undefined {
  const database = openSqliteFile(path);
  try {
    database.exec("PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    database.close();
    if (/^SQLITE_(BUSY|LOCKED)/.test(String((error as { code?: unknown }).code))) return undefined;
    throw error;
  }
  let held = true;
  return {
    release: () => {
      if (!held) return;
      held = false;
      database.exec("ROLLBACK");
      database.close();
    },
  };
}
