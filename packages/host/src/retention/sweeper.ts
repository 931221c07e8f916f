import { join } from "node:path";
import { messageOf } from "@laneproof/core";
import { type AuditLog, readIfThere, type Store, writePrivateFile } from "@laneproof/store";
import { recordsFolder } from "../runtime/state-folder.ts";
import { afterReading, DAY_MS, earliestNow, expire, parseAges, type Reading } from "./ages.ts";
import { dropRecordFiles } from "./record-files.ts";
import { DEFAULT_RETENTION, type Retention, sharedRetention } from "./settings.ts";

const EVERY_MS = 600_000;

/** Longer than any lane takes to open. */
const STRAY_MS = 3_600_000;

interface SweeperParts {
  /** The settings that this host was given. */
  readonly chosen: Partial<Retention>;
  readonly sharesStore: boolean;
  readonly stateDir: string;
  readonly store: Store;
  readonly audit: AuditLog;
  /** The store's clock. */
  readonly now: () => number;
  readonly onProblem: ((message: string) => void) | undefined;
}

/** Keeps a host's history to its retention: from the start, at intervals, and as lanes end. */
export class Sweeper {
  readonly #parts: SweeperParts;
  readonly #timer: NodeJS.Timeout;
  #sweeping: Promise<void> | undefined;
  #wanted = false;
  readonly #stop = new AbortController();
  /** The monotonic time of the latest reading of the clock, for each series. */
  readonly #readAt = new Map<string, number>();
  #ended = 0;
  #retention: Retention;

  constructor(parts: SweeperParts) {
    this.#parts = parts;
    this.#retention = { ...DEFAULT_RETENTION, ...parts.chosen };
    this.#timer = setInterval(() => this.#ask(), EVERY_MS).unref();
    this.#ask();
  }

  laneEnded(): void {
    if (++this.#ended >= this.#retention.lanes / 10) this.#ask();
  }

  /** Waits for the step that is under way, and leaves the rest to the next host. */
  async close(): Promise<void> {
    this.#stop.abort();
    clearInterval(this.#timer);
    await this.#sweeping;
    // Record the running time, so that hosts that each run for a few minutes add up too.
    await Promise.allSettled([this.#ageLanes(), this.#ageAudit()]);
  }

  #ask(): void {
    this.#ended = 0;
    this.#wanted = true;
    if (!this.#stop.signal.aborted) this.#sweeping ??= this.#sweepWhileWanted();
  }

  async #sweepWhileWanted(): Promise<void> {
    const { onProblem } = this.#parts;
    const report = (error: unknown): void =>
      onProblem?.(`Old history could not be dropped, and is kept for now: ${messageOf(error)}`);
    while (this.#wanted && !this.#stop.signal.aborted) {
      this.#wanted = false;
      await this.#dropLanes().catch(report);
      await this.#pruneAudit().catch(report);
    }
    this.#sweeping = undefined;
  }

  async #dropLanes(): Promise<void> {
    const { store, stateDir } = this.#parts;
    const { expiredThrough, now } = await this.#ageLanes();
    const retention = this.#retention;
    const ids = await store.retention.dropLanes(
      { expiredThrough, beyond: retention.lanes },
      this.#stop.signal,
    );
    await store.retention.dropStrayEffects(now - STRAY_MS);
    const keep = { since: now - retention.days * DAY_MS, lanes: retention.lanes };
    await dropRecordFiles(recordsFolder(stateDir), store.lanes, keep, new Set(ids));
  }

  async #pruneAudit(): Promise<void> {
    const { audit } = this.#parts;
    // The limit on the count applies even if the ages cannot be written.
    const aging = this.#ageAudit();
    await audit.prune({ entries: this.#retention.auditEntries, expiredThrough: await aging.catch(() => 0) });
    await aging;
  }

  async #ageLanes(): Promise<{ expiredThrough: number; now: number }> {
    const { chosen, sharesStore, store } = this.#parts;
    if (sharesStore) this.#retention = { ...this.#retention, ...(await sharedRetention(store, chosen)) };
    const reading = this.#read("lanes");
    let aged = { expiredThrough: 0, now: 0 };
    await store.retention.noteAges((note, latest) => {
      const { through, ages } = expire(
        afterReading(parseAges(note), { ...reading, latest }),
        this.#retention.days * DAY_MS,
      );
      aged = { expiredThrough: through, now: earliestNow(ages) };
      return JSON.stringify(ages);
    });
    return aged;
  }

  async #ageAudit(): Promise<number> {
    const { audit, stateDir } = this.#parts;
    const path = join(stateDir, "audit.ages");
    const reading = { ...this.#read("audit"), latest: audit.position };
    const known = parseAges((await readIfThere(path))?.toString());
    const { through, ages } = expire(afterReading(known, reading), this.#retention.auditDays * DAY_MS);
    await writePrivateFile(path, `${JSON.stringify(ages)}\n`);
    return through;
  }

  #read(series: "lanes" | "audit"): Omit<Reading, "latest"> {
    const [before, monotonic] = [this.#readAt.get(series), performance.now()];
    this.#readAt.set(series, monotonic);
    return { now: this.#parts.now(), ranMs: before === undefined ? undefined : monotonic - before };
  }
}
