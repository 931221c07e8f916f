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
import { isNoSpace, type LaneStore, type Store, writePrivateFile } from "@laneproof/store";
import type { DurableLedger } from "../ledger/durable-ledger.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import type { PendingEndings } from "./pending-endings.ts";

const AGAIN_MS = 1000;

/** With more pending records than this, retries are further apart, so that they do not crowd out other writes. */
const MOST_IN_A_SECOND = 10;

/** Writes the record of each lane that ends, to its file and to the store. One that cannot be written yet is retried. */
export class Records {
  onFiled: () => void = () => undefined;
  readonly #store: LaneStore;
  readonly #ledger: DurableLedger;
  readonly #endings: PendingEndings;
  readonly #home: string;
  /** The pending writes, by lane: records that are not in the store yet, or whose files found the disk full. */
  readonly #pending = new Map<string, () => Promise<LaneRecord>>();
  readonly #writing = new Map<string, Promise<LaneRecord>>();
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(store: Store, ledger: DurableLedger, endings: PendingEndings) {
    this.#store = store.lanes;
    this.#home = store.hosts.writer.home;
    this.#ledger = ledger;
    this.#endings = endings;
  }

  file(story: LaneStory, ended: LaneEnd, epoch: Epoch): Promise<LaneRecord> {
    const { id } = story.facts.lane;
    return this.#attempt(id, async () => {
      try {
        return await this.#write(await this.#compose(story, ended), epoch);
      } catch (error) {
        this.#endings.add(id, ended);
        throw error;
      }
    });
  }

  /** Writes a lane's record now, if it is pending. Throws if the store still fails. */
  async fileIfPending(laneId: string): Promise<void> {
    const write = this.#pending.get(laneId);
    if (write) await this.#attempt(laneId, write);
  }

  /** Voids the leases of hosts that are gone, and gives their lanes records. */
  async fileCrashed(): Promise<void> {
    const lanes = await this.#store.unfinished();
    // Their effects are settled first, for the records.
    await this.#ledger.decide(() => undefined);
    for (const { facts, lease, home } of lanes) {
      const { id } = facts.lane;
      if (this.#pending.has(id)) continue;
      const ours = home === this.#home;
      const reason = ours ? "crashed" : "host-lost";
      const ended = this.#endings.of(id) ?? { at: new Date().toISOString(), reason, cleanup: "not-observed" };
      const story = await this.#store.story(facts);
      // Another host's file path is not valid here. The next host on its state folder writes that file.
      if (ours) await this.file(story, ended, lease.epoch);
      else await this.#store.endLost(await this.#compose(story, ended), lease.epoch);
    }
    for (const { record, lease } of await this.#store.owingFiles())
      if (record && !this.#pending.has(record.lane.id))
        await this.#attempt(record.lane.id, () => this.#write(record, lease.epoch));
  }

  /** Tries once more. What is still pending then is left to the folder's next host. */
  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    await this.#filePending();
  }

  #attempt(laneId: string, write: () => Promise<LaneRecord>): Promise<LaneRecord> {
    const underWay = this.#writing.get(laneId);
    if (underWay) return underWay;
    this.#pending.set(laneId, write);
    const written = write().finally(() => {
      this.#writing.delete(laneId);
      if (this.#pending.has(laneId)) this.#tryLater();
    });
    this.#writing.set(laneId, written);
    return written;
  }

  #tryLater(): void {
    if (this.#closed) return;
    this.#timer ??= setTimeout(
      () => {
        this.#timer = undefined;
        void this.#filePending();
      },
      AGAIN_MS * Math.ceil(this.#pending.size / MOST_IN_A_SECOND),
    ).unref();
  }

  /** In parallel, so that an unreachable store costs one timeout and not one for each. */
  async #filePending(): Promise<void> {
    await Promise.all([...this.#pending.keys()].map((id) => this.fileIfPending(id).catch(alreadyGone)));
  }

  async #compose(story: LaneStory, ended: LaneEnd): Promise<LaneRecord> {
    return composeLaneRecord(story, ended, (await this.#ledger.ofLane(story.facts.lane.id)).map(showEffect));
  }

  async #write(record: LaneRecord, epoch: Epoch): Promise<LaneRecord> {
    const file = await mkdir(dirname(record.recordFile), { recursive: true, mode: 0o700 })
      .then(() => writePrivateFile(record.recordFile, `${JSON.stringify(record, null, 2)}\n`))
      .then(
        () => "written",
        (error: unknown) => (isNoSpace(error) ? "owed" : "failed"),
      );
    const filed: LaneRecord =
      file === "written" ? record : { ...record, ended: { ...record.ended, cleanup: "incomplete" } };
    await this.#store.end(filed, epoch, { owesFile: file === "owed" }).catch((cause: unknown) => {
      throw new LaneproofError(
        "STORE_FAILED",
        isNoSpace(cause)
          ? "The lane has ended, but the host's disk is full. Its record is written once there is room: release it again then."
          : "The lane has ended, but the store did not take its record. Check the host's store and its disk, and release it again.",
        { cause },
      );
    });
    this.#endings.remove(record.lane.id);
    if (file !== "owed") this.#pending.delete(record.lane.id);
    this.onFiled();
    return filed;
  }
}
