import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf } from "@laneproof/core";
import type { AuditLog, Store } from "@laneproof/store";
import { recordsFolder } from "../state-folder.ts";
import { dropRecordFiles } from "./record-files.ts";
import type { Retention } from "./settings.ts";

const DAY_MS = 86_400_000;
const EVERY_MS = 600_000;

/** Longer than any lane takes to open. */
const STRAY_MS = 3_600_000;

export interface SweeperParts {
  readonly retention: Retention;
  readonly stateDir: string;
  readonly store: Store;
  readonly audit: AuditLog;
  readonly onProblem: ((message: string) => void) | undefined;
}

/** Keeps a host's history to its retention: from the start, at intervals, and as lanes end. */
export class Sweeper {
  readonly #parts: SweeperParts;
  readonly #timer: NodeJS.Timeout;
  #sweeping: Promise<void> | undefined;
  #wanted = false;
  #closed = false;
  #ended = 0;

  constructor(parts: SweeperParts) {
    this.#parts = parts;
    this.#timer = setInterval(() => this.#ask(), EVERY_MS).unref();
    this.#ask();
  }

  laneEnded(): void {
    if (++this.#ended >= this.#parts.retention.lanes / 10) this.#ask();
  }

  /** Waits for the step that is under way, and leaves the rest to the next host. */
  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#timer);
    await this.#sweeping;
  }

  #ask(): void {
    this.#ended = 0;
    this.#wanted = true;
    if (!this.#closed) this.#sweeping ??= this.#sweepWhileWanted();
  }

  async #sweepWhileWanted(): Promise<void> {
    const { onProblem } = this.#parts;
    const report = (error: unknown): void =>
      onProblem?.(`Old history could not be dropped, and is kept for now: ${messageOf(error)}`);
    while (this.#wanted && !this.#closed) {
      this.#wanted = false;
      await this.#dropLanes(Date.now()).catch(report);
      await this.#pruneAudit(Date.now()).catch(report);
    }
    this.#sweeping = undefined;
  }

  async #dropLanes(now: number): Promise<void> {
    const { retention, store, stateDir } = this.#parts;
    const since = Math.max(0, now - retention.days * DAY_MS);
    const surplus = { endedBefore: new Date(since).toISOString(), beyond: retention.lanes };
    // SQLite answers without yielding, so each batch leaves a turn for everything else.
    while (!this.#closed && (await store.retention.dropLanes(surplus)) > 0) await nextTurn();
    await store.retention.dropStrayEffects(now - STRAY_MS);
    await dropRecordFiles(recordsFolder(stateDir), store.lanes, { since, lanes: retention.lanes });
  }

  #pruneAudit(now: number): Promise<void> {
    const { retention, audit } = this.#parts;
    return audit.prune({ entries: retention.auditEntries, ms: retention.auditDays * DAY_MS }, now);
  }
}
