import { readdir, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "@laneproof/core";
import { clearRun } from "@laneproof/reports";
import { isPartFolder } from "@laneproof/verify";
import { warn } from "../terminal/print.ts";

/** Removes the runs that a configuration left in `out`, apart from those in `kept`. Other people's files stay. */
export async function removeEarlierRuns(out: string, kept: readonly string[]): Promise<void> {
  const entries = await readdir(out, { withFileTypes: true }).catch(() => []);
  for (const entry of entries) {
    const isFolder = entry.isDirectory() || entry.isSymbolicLink();
    if (isFolder && isPartFolder(entry.name) && !kept.includes(entry.name))
      await removeRun(join(out, entry.name)).catch((error: unknown) => warn(messageOf(error)));
  }
}

export async function removeRun(folder: string): Promise<void> {
  await clearRun(folder, []);
  // It fails if the folder holds anything else.
  await rmdir(folder).catch(() => undefined);
}
