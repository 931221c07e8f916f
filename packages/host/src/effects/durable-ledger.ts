import { createHmac, randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import {
  LaneproofError,
  Ledger,
  type LedgerCommand,
  type LedgerEvent,
  type LedgerStep,
  type StoredEffect,
} from "@laneproof/core";
import type { EffectStore } from "@laneproof/store";
import { ALONE, type Membership } from "../membership/membership.ts";

/** Core's ledger, for all of a host's lanes, with a clock and a disk. A step takes hold at once; `saved` writes it. */
export class DurableLedger {
  readonly membership: Membership;
  protected readonly ledger: Ledger = new Ledger();
  readonly #store: EffectStore;
  readonly #key: Buffer;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  /** Rows that the store does not have yet. After a failed write they stay here, and go with the next. */
  protected readonly unsaved: Map<string, StoredEffect> = new Map();
  #writing: Promise<unknown> = Promise.resolve();
  /** The write that has not begun yet. */
  #next: Promise<void> | undefined;
  #lastId = 0;

  protected constructor(store: EffectStore, key: Buffer, membership: Membership) {
    this.membership = membership;
    this.#store = store;
    this.#key = key;
  }

  /** Takes over from an earlier host: what it had in flight becomes `unknown`, and what it held, `not-sent`. */
  static async recover(store: EffectStore, key: Buffer): Promise<DurableLedger> {
    const ledger = new DurableLedger(store, key, ALONE);
    ledger.step({ kind: "recover", effects: await store.open() });
    await ledger.saved();
    return ledger;
  }

  /** Ids sort in the order in which they were made. */
  newId(): string {
    this.#lastId = Math.max(this.#lastId + 1, this.membership.now() * 1000);
    return `effect-${this.#lastId.toString(36).padStart(11, "0")}${randomBytes(3).toString("hex")}`;
  }

  /** Keyed, so that the store alone cannot be used to guess a short body, such as a password. */
  digest(bytes: Uint8Array): string {
    return createHmac("sha256", this.#key).update(bytes).digest("base64url");
  }

  /**
   * Runs `work` with the ledger as the store has it. Any step whose outcome depends on other lanes goes in one,
   * and stands once the `saved` that follows has resolved.
   */
  async ruling<Result>(work: () => Result): Promise<Result> {
    return work();
  }

  /** `keep` can leave an effect out of the store. */
  step(command: LedgerCommand, keep: (effect: StoredEffect) => boolean = () => true): LedgerStep {
    const step = this.ledger.step(command, this.membership.now());
    if (step.events.length === 0) return step;
    for (const { effect } of step.events) if (keep(effect)) this.unsaved.set(effect.id, effect);
    this.saved().catch(() => undefined);
    for (const event of step.events) {
      this.#changes.emit(event.effect.id, event);
      this.#changes.emit(event.effect.lane, event);
    }
    return step;
  }

  /** Calls `listener` at each change of one effect, or of one lane's effects, until the returned function is called. */
  watch(id: string, listener: (event: LedgerEvent) => void): () => void {
    this.#changes.on(id, listener);
    return () => this.#changes.off(id, listener);
  }

  /** Resolves once every step so far is on disk. Steps that come close together share one write. */
  saved(): Promise<void> {
    if (this.#next) return this.#next;
    const written = (this.#next = this.#writing.then(() => {
      this.#next = undefined;
      return this.write();
    }));
    this.#writing = written.catch(() => undefined);
    return written;
  }

  pending(laneId: string): StoredEffect[] {
    return this.ledger.pending(laneId);
  }

  /** The effects of all lanes that still block others. */
  open(): StoredEffect[] {
    return this.ledger.open();
  }

  async find(id: string): Promise<StoredEffect | undefined> {
    return this.unsaved.get(id) ?? (await this.#store.find(id));
  }

  /** Oldest first. It is right even while the disk refuses writes. */
  async ofLane(laneId: string): Promise<StoredEffect[]> {
    await this.#writing;
    const stored = await this.#store.ofLane(laneId);
    const unsaved = [...this.unsaved.values()].filter(({ lane }) => lane === laneId);
    const latest = new Map([...stored, ...unsaved].map((effect) => [effect.id, effect]));
    return [...latest.values()].toSorted((a, b) => (a.id < b.id ? -1 : 1));
  }

  protected async write(): Promise<void> {
    const rows = [...this.unsaved.values()];
    await this.#store.save(rows).catch((cause: unknown) => Promise.reject(unwritable(cause)));
    this.stored(rows);
  }

  protected stored(rows: readonly StoredEffect[]): void {
    for (const row of rows) if (this.unsaved.get(row.id) === row) this.unsaved.delete(row.id);
  }
}

export function unwritable(cause: unknown): LaneproofError {
  return new LaneproofError(
    "STORE_FAILED",
    "The effect ledger cannot be written, so no effect leaves. Ask the operator to check the host's store and its disk.",
    { cause },
  );
}
