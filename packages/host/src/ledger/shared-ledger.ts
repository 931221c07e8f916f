import type { LedgerCommand, LedgerStep, StoredEffect } from "@laneproof/core";
import type { LedgerTransaction, Store } from "@laneproof/store";
import type { EffectsKey } from "../cluster/ledger-key.ts";
import type { Membership } from "../cluster/membership.ts";
import { DurableLedger, unwritable } from "./durable-ledger.ts";

interface Decision {
  make(): void;
  fail(error: unknown): void;
}

/**
 * The ledger of a host that shares its store. It has every host's open effects and claims, so core's rules judge them all. Each
 * write is one transaction (a turn) under the store's lock: it reads the other hosts' changes, decides, and stores the result.
 */
export class SharedLedger extends DurableLedger {
  readonly #store: Store;
  readonly #decisions: Decision[] = [];
  /** Lanes whose claims the store does not have yet. A closed one has none. */
  readonly #unsavedClaims = new Map<string, readonly string[]>();
  readonly #claimants = new Set<string>();
  /** While a turn's decisions run: the effects that they admitted, to be withdrawn if the transaction fails. */
  #letThrough: string[] | undefined;
  #seen: number | undefined;
  #turn: Promise<void> | undefined;

  constructor(store: Store, key: EffectsKey, membership: Membership) {
    super(store.effects, key, membership);
    this.#store = store;
  }

  override decide<Result>(work: () => Result): Promise<Result> {
    return new Promise((resolve, fail) => {
      const make = (): void => {
        try {
          resolve(work());
        } catch (error) {
          fail(error as Error);
        }
      };
      this.#decisions.push({ make, fail });
      super.saved().catch(() => undefined);
    });
  }

  override step(command: LedgerCommand, keep?: (effect: StoredEffect) => boolean): LedgerStep {
    const step = super.step(command, keep);
    for (const { effect, refusal } of step.events)
      if (!refusal && (command.kind === "admit" || command.kind === "approve"))
        this.#letThrough?.push(effect.id);
    if (command.kind === "open" && !step.refusal && command.lane.claims.length > 0) {
      this.#claimants.add(command.lane.id);
      this.#unsavedClaims.set(command.lane.id, command.lane.claims);
    }
    if (command.kind === "close" && this.#claimants.delete(command.lane)) {
      this.#unsavedClaims.set(command.lane, []);
      super.saved().catch(() => undefined);
    }
    return step;
  }

  /** A decision is final only if its own transaction committed: a later one would store it without judging it again. */
  override async saved(): Promise<void> {
    await Promise.all([this.#turn, super.saved()]);
  }

  protected override write(): Promise<void> {
    if (this.#decisions.length + this.unsaved.size + this.#unsavedClaims.size === 0) return Promise.resolve();
    return (this.#turn = this.#ledgerTransaction(this.#decisions.splice(0)).finally(
      () => (this.#turn = undefined),
    ));
  }

  async #ledgerTransaction(decisions: readonly Decision[]): Promise<void> {
    const letThrough: string[] = [];
    let rows: StoredEffect[] = [];
    let claims: [lane: string, claims: readonly string[]][] = [];
    try {
      await this.#store.ledgerTransaction(async (turn) => {
        await this.#takeIn(turn);
        this.#letThrough = letThrough;
        for (const decision of decisions) decision.make();
        this.#letThrough = undefined;
        [rows, claims] = [[...this.unsaved.values()], [...this.#unsavedClaims]];
        await turn.save(rows);
        for (const claim of claims) await turn.claim(...claim);
      });
    } catch (cause) {
      const failure = unwritable(cause);
      for (const decision of decisions) decision.fail(failure);
      for (const id of letThrough) this.step({ kind: "withdraw", id, refusal: failure });
      throw failure;
    }
    this.stored(rows);
    for (const [lane, saved] of claims)
      if (this.#unsavedClaims.get(lane) === saved) this.#unsavedClaims.delete(lane);
  }

  /** Resolves a conflict: another host's change wins over this host's unsaved one, unless theirs is only `unknown`. */
  #prevailing(theirs: StoredEffect): StoredEffect {
    const ours = this.unsaved.get(theirs.id);
    this.unsaved.delete(theirs.id);
    if (theirs.state !== "unknown" || (ours?.state !== "answered" && ours?.state !== "not-sent"))
      return theirs;
    // Whoever took over the work was told `unknown`, so the response counts as a late one.
    const known: StoredEffect =
      ours.state === "answered" ? { ...ours, unheard: true, hearing: undefined } : ours;
    this.unsaved.set(known.id, known);
    return known;
  }

  async #takeIn(turn: LedgerTransaction): Promise<void> {
    const { open, orphaned, lanes, ...news } = await turn.remoteChanges(this.#seen);
    this.#seen = turn.revision - 1;
    const changed = news.changed.map((effect) => this.#prevailing(effect));
    // Settled elsewhere and dropped by retention, both since the last turn.
    const known = new Set(changed.map(({ id }) => id));
    const gone = this.open().flatMap(({ id }) =>
      open.has(id) || known.has(id) || this.unsaved.has(id) ? [] : [id],
    );
    super.step({ kind: "mirror", changed, gone, lanes }, () => false);
    const effects = orphaned.flatMap((id) => this.ledger.effect(id) ?? []);
    super.step({
      kind: "recover",
      effects: effects.filter(
        ({ state, hearing }) => state === "held" || state === "in-flight" || hearing !== undefined,
      ),
    });
  }
}
