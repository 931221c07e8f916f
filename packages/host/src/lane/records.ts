import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { composeLaneRecord, type Epoch, type LaneRecord } from "@laneproof/core";
import { type LaneStore, writePrivateFile } from "@laneproof/store";

/** Puts a record in its file and in the store. It is lost only if both fail. */
export async function fileRecord(store: LaneStore, record: LaneRecord, epoch: Epoch): Promise<LaneRecord> {
  const written = await mkdir(dirname(record.recordFile), { recursive: true, mode: 0o700 })
    .then(() => writePrivateFile(record.recordFile, `${JSON.stringify(record, null, 2)}\n`))
    .then(
      () => true,
      () => false,
    );
  const filed: LaneRecord = written
    ? record
    : { ...record, ended: { ...record.ended, cleanup: "incomplete" } };
  await store.end(filed, epoch);
  return filed;
}

/** Voids the leases that an earlier host left behind, and writes their lanes' records. */
export async function recordCrashedLanes(store: LaneStore): Promise<void> {
  for (const { facts, lease } of await store.unfinished()) {
    const ended = { at: new Date().toISOString(), reason: "crashed", cleanup: "not-observed" } as const;
    await fileRecord(store, composeLaneRecord(facts, await store.history(facts.lane.id), ended), lease.epoch);
  }
}
