import { existsSync } from "node:fs";
import { openSqliteFile } from "./sqlite-file.ts";

/** Whoever only asks about the lock is in the way for an instant, and is waited for, up to 2 s in all. */
const TRY_MS = 20;
const MOST_TRIES = 100;

export interface Lock {
  release(): void;
}

/**
 * Takes an operating-system lock on `path`, or gives `undefined` at once if somebody has it.
 * The system frees it when its process dies, so there is never a stale lock to judge.
 * It is an exclusive SQLite transaction, which works alike on Linux, macOS and Windows.
 */
export function tryLock(path: string): Lock | undefined {
  for (let tries = 0; tries < MOST_TRIES && !isLocked(path); tries++) {
    const lock = take(path);
    if (lock) return lock;
  }
  return undefined;
}

function take(path: string): Lock | undefined {
  const database = openSqliteFile(path);
  try {
    database.exec(`PRAGMA busy_timeout = ${TRY_MS}; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE`);
  } catch (error) {
    database.close();
    if (isBusy(error)) return undefined;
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

/** Whether somebody has the lock. It only reads, so those who ask do not take each other for its owner. */
export function isLocked(path: string): boolean {
  if (!existsSync(path)) return false;
  const database = openSqliteFile(path);
  try {
    database.exec("PRAGMA busy_timeout = 0; SELECT count(*) FROM sqlite_master");
    return false;
  } catch (error) {
    if (isBusy(error)) return true;
    throw error;
  } finally {
    database.close();
  }
}

function isBusy(error: unknown): boolean {
  return /^SQLITE_(BUSY|LOCKED)/.test(String((error as { code?: unknown }).code));
}
