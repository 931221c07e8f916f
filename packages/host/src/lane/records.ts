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
import { type LaneStore, type Store, writePrivateFile } from "@laneproof/store";
import type { DurableLedger } from "../effects/durable-ledger.ts";

/** Writes the record of each lane that ends, to its file and to the store. */
export class Records {
  onFiled: () => void = () => undefined;
  readonly #store: LaneStore;
  readonly #ledger: DurableLedger;
  readonly #home: string;

  constructor(store: Store, ledger: DurableLedger) {
    this.#store = store.lanes;
    this.#home = store.hosts.writer.home;
    this.#ledger = ledger;
  }

  file(story: LaneStory, ended: LaneEnd, epoch: Epoch): Promise<LaneRecord> {
    return this.#ledger.membership.insist(async () => this.#write(await this.#compose(story, ended), epoch));
  }

  /** Voids the leases of hosts that are gone, and gives their lanes records. */
  async fileCrashed(): Promise<void> {
    const lanes = await this.#store.unfinished();
    // Their effects are settled first, for the records.
    await this.#ledger.ruling(() => undefined);
    for (const { facts, lease, home } of lanes) {
      const ours = home === this.#home;
      const reason = ours ? "crashed" : "host-lost";
      const ended = { at: new Date().toISOString(), reason, cleanup: "not-observed" } as const;
      const record = await this.#compose({ facts, history: await this.#store.history(facts.lane.id) }, ended);
      // Another host's path means nothing here. Its state folder's next host writes that file.
      await (ours ? this.#write(record, lease.epoch) : this.#store.endLost(record, lease.epoch));
    }
    for (const { record, lease } of await this.#store.filedElsewhere())
      if (record) await this.#write(record, lease.epoch);
  }

  async #compose(story: LaneStory, ended: LaneEnd): Promise<LaneRecord> {
    return composeLaneRecord(story, ended, (await this.#ledger.ofLane(story.facts.lane.id)).map(showEffect));
  }

  async #write(record: LaneRecord, epoch: Epoch): Promise<LaneRecord> {
    const written = await mkdir(dirname(record.recordFile), { recursive: true, mode: 0o700 })
      .then(() => writePrivateFile(record.recordFile, `${JSON.stringify(record, null, 2)}\n`))
      .then(
        () => true,
        () => false,
      );
    const filed: LaneRecord = written
      ? record
      : { ...record, ended: { ...record.ended, cleanup: "incomplete" } };
    await this.#store.end(filed, epoch).catch((cause: unknown) => {
      throw new LaneproofError(
        "STORE_FAILED",
        "The lane has ended, but the store did not take its record. Check the host's store and its disk.",
        { cause },
      );
    });
    this.onFiled();
    return filed;
  }
}
