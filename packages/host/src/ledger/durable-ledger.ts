import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import {
  type Effect,
  hasLapsed,
  isInDoubt,
  isOpen,
  isPending,
  LaneproofError,
  Ledger,
  type LedgerCommand,
  type LedgerEvent,
  type LedgerStep,
  showEffect,
  type ShownField,
  type SiteLink,
  type StoredEffect,
} from "@laneproof/core";
import type { EffectStore } from "@laneproof/store";
import type { EffectsKey } from "../cluster/ledger-key.ts";
import { type Membership, SINGLE_HOST } from "../cluster/membership.ts";

/**
 * How long these steps wait for their write, which they share with any other. SQLite's writes block this thread, and must not
 * come between an answer's head and its body. Until the agent's hearing is stored, a crash leaves the effect in doubt anyway.
 */
const WRITE_AFTER_MS: Partial<Record<LedgerCommand["kind"], number>> = { end: 3, hearing: 20 };

/** Core's ledger, for all of a host's lanes, with a clock and a disk. A step applies at once; `saved` writes it. */
export class DurableLedger {
  readonly membership: Membership;
  readonly key: EffectsKey;
  protected readonly ledger: Ledger = new Ledger();
  readonly #store: EffectStore;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  /** Rows that the store does not have yet. After a failed write they stay here, and go with the next. */
  protected readonly unsaved: Map<string, StoredEffect> = new Map();
  #writing: Promise<unknown> = Promise.resolve();
  /** The write that has not begun yet. */
  #next: Promise<void> | undefined;
  /** How many changes have left for each origin that has had a look-up. */
  readonly #sent = new Map<string, number>();
  #lastId = 0;
  readonly #deferred = new Map<LedgerCommand["kind"], NodeJS.Timeout>();

  protected constructor(store: EffectStore, key: EffectsKey, membership: Membership) {
    this.membership = membership;
    this.#store = store;
    this.key = key;
  }

  /** Takes over from an earlier host: what it had in flight becomes `unknown`, and what it held, `not-sent`. */
  static async recover(store: EffectStore, key: EffectsKey): Promise<DurableLedger> {
    const ledger = new DurableLedger(store, key, SINGLE_HOST);
    ledger.step({ kind: "recover", effects: await store.open() });
    await ledger.saved();
    return ledger;
  }

  /** Ids sort in the order in which they were made. */
  newId(): string {
    this.#lastId = Math.max(this.#lastId + 1, this.membership.now() * 1000);
    return `effect-${this.#lastId.toString(36).padStart(11, "0")}${randomBytes(3).toString("hex")}`;
  }

  /**
   * Runs `work` on a ledger that is up to date with the store. Any step whose outcome depends on other lanes must run in it,
   * and is final once the `saved` that follows has resolved.
   */
  async decide<Result>(work: () => Result): Promise<Result> {
    return work();
  }

  /** `keep` can leave an effect out of the store. */
  step(command: LedgerCommand, keep: (effect: StoredEffect) => boolean = () => true): LedgerStep {
    const step = this.ledger.step(command, this.membership.now());
    if (command.kind === "leave" && !step.refusal) this.#count(this.ledger.effect(command.id));
    if (step.events.length === 0) return step;
    for (const { effect } of step.events) if (keep(effect)) this.unsaved.set(effect.id, effect);
    this.#writeAfter(command);
    for (const event of step.events) {
      this.#changes.emit(event.effect.id, event);
      this.#changes.emit(event.effect.lane, event);
    }
    return step;
  }

  /** Calls `listener` at each change of one effect, or of one lane's effects, until the returned function is called. */
  watch(id: string, listener: (event: LedgerEvent) => void, { unseenToo = false } = {}): () => void {
    const hear = (event: LedgerEvent): void => (event.unseen && !unseenToo ? undefined : listener(event));
    this.#changes.on(id, hear);
    return () => this.#changes.off(id, hear);
  }

  /** Resolves once every step so far is on disk. Steps that come close together share one write. */
  saved(): Promise<void> {
    if (this.#next) return this.#next;
    const written = (this.#next = this.#writing.then(() => {
      this.#next = undefined;
      for (const timer of this.#deferred.values()) clearTimeout(timer);
      this.#deferred.clear();
      return this.write();
    }));
    this.#writing = written.catch(() => undefined);
    return written;
  }

  pending(laneId: string): StoredEffect[] {
    return this.ledger.pending(laneId);
  }

  /** The effects of one lane, or of all, that still block others. */
  open(lane?: string): StoredEffect[] {
    return this.ledger.open(lane);
  }

  /** The open effects that wait for a response or for a person. */
  unsettled(): StoredEffect[] {
    const now = this.membership.now();
    return this.open().filter(
      (effect) => (isPending(effect) || isInDoubt(effect)) && !hasLapsed(effect, now),
    );
  }

  /** Returns a check that this host has sent no change to `origin`, from now on, but effect `id`, which is about to leave. */
  aloneAt(origin: string, id: string): () => boolean {
    const before = this.#sent.get(origin) ?? 0;
    const others = this.open().some(
      (one) =>
        one.id !== id && one.state === "in-flight" && !one.repeatable && one.url.startsWith(`${origin}/`),
    );
    this.#sent.set(origin, before);
    return () => !others && (this.#sent.get(origin) ?? 0) <= before + 1;
  }

  /** An effect that can still change. */
  effect(id: string): StoredEffect | undefined {
    return this.ledger.effect(id);
  }

  /** An effect with its fields' values, for those who approve it or look it up. */
  reveal(effect: StoredEffect): Effect {
    const fields =
      effect.sealed === undefined || !isOpen(effect) ? undefined : this.key.unseal(effect.sealed);
    return showEffect(fields ? { ...effect, fields: fields as ShownField[] } : effect);
  }

  /** Where to look it up, for the same people. */
  siteOf(effect: StoredEffect): SiteLink | undefined {
    if (effect.sealedSite === undefined || !isInDoubt(effect)) return undefined;
    return this.key.unseal(effect.sealedSite) as SiteLink | undefined;
  }

  async find(id: string): Promise<StoredEffect | undefined> {
    return this.unsaved.get(id) ?? (await this.#store.find(id));
  }

  /** Oldest first, and with `most` only the latest. It is right even while the disk refuses writes. */
  async ofLane(laneId: string, most?: number): Promise<StoredEffect[]> {
    await (this.unsaved.size > 0 ? this.saved().catch(() => undefined) : this.#writing);
    const stored = await this.#store.ofLane(laneId, most);
    const unsaved = [...this.unsaved.values()].filter(({ lane }) => lane === laneId);
    const latest = new Map([...stored, ...unsaved].map((effect) => [effect.id, effect]));
    return [...latest.values()].toSorted((a, b) => (a.id < b.id ? -1 : 1)).slice(most && -most);
  }

  #count(effect: StoredEffect | undefined): void {
    if (effect === undefined || effect.repeatable || this.#sent.size === 0) return;
    const { origin } = new URL(effect.url);
    const sent = this.#sent.get(origin);
    if (sent !== undefined) this.#sent.set(origin, sent + 1);
  }

  #writeAfter({ kind }: LedgerCommand): void {
    const write = (): void => void this.saved().catch(() => undefined);
    const ms = this.membership === SINGLE_HOST ? WRITE_AFTER_MS[kind] : undefined;
    if (ms === undefined) write();
    else if (!this.#deferred.has(kind)) this.#deferred.set(kind, setTimeout(write, ms));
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
