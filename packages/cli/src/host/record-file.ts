import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type LaneRecord, LaneRecordSchema, parseJsonFile } from "@laneproof/core";

const MOST_RECORD_BYTES = 2 ** 28;

/** A lane's record as its host filed it, for when no host is there to ask. */
export async function readRecordFile(folder: string, lane: string): Promise<LaneRecord | undefined> {
  const file = join(folder, `${lane}.json`);
  const bytes = await readFile(file).catch(() => undefined);
  return (
    bytes &&
    parseJsonFile(LaneRecordSchema, bytes, `The record ${file}`, {
      strict: true,
      mostBytes: MOST_RECORD_BYTES,
    })
  );
}
