import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import {
  composeLaneRecord,
  type Epoch,
  type LaneEnd,
  LaneproofError,
  type LaneRecord,
  type LaneStory,
  showEffect,
} from "@laneproof/core";
import { type LaneStore, writePrivateFile } from "@laneproof/store";
import type { DurableLedger } from "../effects/durable-ledger.ts";

/** Writes the record of each lane that ends, to its file and to the store. */
export class Records {
  onFiled: () => void = () => undefined;
  readonly #store: LaneStore;
  readonly #ledger: DurableLedger;

  constructor(store: LaneStore, ledger: DurableLedger) {
    this.#store = store;
    this.#ledger = ledger;
  }

  async file(story: LaneStory, ended: LaneEnd, epoch: Epoch): Promise<LaneRecord> {
    const effects = (await this.#ledger.ofLane(story.facts.lane.id)).map(showEffect);
    const record = composeLaneRecord(story, ended, effects);
    const written = await mkdir(dirname(record.recordFile), { recursive: true, mode: 0o700 })
      .then(() => writePrivateFile(record.recordFile, `${JSON.stringify(record, null, 2)}\n`))
      .then(
        () => true,
        () => false,
      );
    const filed: LaneRecord = written ? record : { ...record, ended: { ...ended, cleanup: "incomplete" } };
    await this.#store.end(filed, epoch).catch((cause: unknown) => {
      throw new LaneproofError(
        "STORE_FAILED",
        "The lane has ended, but the store did not take its record. Check the disk of the host's state folder.",
        { cause },
      );
    });
    this.onFiled();
    return filed;
  }

  /** Voids the leases that an earlier host left behind, and writes their lanes' records. */
  async fileCrashed(): Promise<void> {
    for (const { facts, lease } of await this.#store.unfinished()) {
      const ended = { at: new Date().toISOString(), reason: "crashed", cleanup: "not-observed" } as const;
      await this.file({ facts, history: await this.#store.history(facts.lane.id) }, ended, lease.epoch);
    }
  }
}
