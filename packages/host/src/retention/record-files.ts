import { lstat, readdir, readFile, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { LaneRecord } from "@laneproof/core";
import type { LaneStore } from "@laneproof/store";
import { alreadyGone } from "../runtime/deadline.ts";
import { screenshotsFolderName } from "../runtime/state-folder.ts";

const RECORD_NAME = /^lane-[0-9a-f]{16}\.json$/;

/**
 * Removes the files in a host's own `records/` whose lanes the store has dropped, whichever host dropped them.
 * Unless its lane was `justDropped` here, a file must also be past the age or the count by itself,
 * so that a host that is given another store keeps what it had.
 */
export async function dropRecordFiles(
  folder: string,
  store: LaneStore,
  keep: { since: number; lanes: number },
  justDropped: ReadonlySet<string>,
): Promise<void> {
  // The folder is read first. A lane is in the store before it has a file, so a new file is never taken for a dropped lane's.
  const names = ((await readdir(folder).catch(alreadyGone)) ?? []).filter((name) => RECORD_NAME.test(name));
  const known = new Set(await store.ids());
  const dropped: { path: string; at: number }[] = [];
  for (const name of names.filter((one) => !known.has(basename(one, ".json")))) {
    const path = join(folder, name);
    const entry = await lstat(path).catch(alreadyGone);
    const at = justDropped.has(basename(name, ".json")) ? Number.MIN_SAFE_INTEGER : entry?.mtimeMs;
    if (entry?.isFile() && at !== undefined) dropped.push({ path, at });
  }
  let surplus = names.length - keep.lanes;
  for (const { path, at } of dropped.toSorted((a, b) => a.at - b.at)) {
    if (surplus <= 0 && at >= keep.since) return;
    if (!(await isDefaultRecord(path))) continue;
    // The record goes last, because only a record leads the next sweep to its screenshots.
    await rm(join(folder, screenshotsFolderName(basename(path, ".json"))), { recursive: true, force: true });
    await rm(path, { force: true });
    surplus--;
  }
}

/** A lane may have named this very folder as its `evidence`. */
async function isDefaultRecord(path: string): Promise<boolean> {
  try {
    return (JSON.parse(await readFile(path, "utf8")) as LaneRecord).declaration.evidence === undefined;
  } catch {
    return false;
  }
}
