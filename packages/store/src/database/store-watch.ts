import type { Kysely } from "kysely";
import type { Tables } from "../schema/tables.ts";
import { type Progress, shortfallOf, type StoreHead, StoreLost } from "./store-head.ts";

type Ledger = Pick<Progress, "id" | "revision">;

/** Follows how far an open store has got, and notices a shared one that is replaced or put back under a running host. */
export class StoreWatch {
  #progress: Progress;
  #head: StoreHead | undefined;
  /** It stays, because other hosts may write on until the figures look right again. */
  #lost: StoreLost | undefined;

  constructor(progress: Progress) {
    this.#progress = progress;
  }

  get revision(): number {
    return this.#progress.revision;
  }

  async reportTo(head: StoreHead, shared: boolean): Promise<void> {
    await head.begin(this.#progress, shared);
    this.#head = head;
  }

  /** Call it once a figure is in the store. */
  reached(figure: "revision" | "epoch" | "policyVersion", value: number): void {
    if (this.#lost || !(value > this.#progress[figure])) return;
    this.#progress = { ...this.#progress, [figure]: value };
    this.#head?.reached(figure, value);
  }

  /** Gives a check for what a query finds that is sent from now on. */
  expectation(): (found: Ledger | undefined) => void {
    const { id, revision } = this.#progress;
    return (found) => {
      const shortfall = shortfallOf(found, { id, revision });
      if (shortfall) this.#lost ??= new StoreLost(`The shared store ${shortfall}. Stop this host.`);
      if (this.#lost) throw this.#lost;
    };
  }

  async confirm(db: Kysely<Tables>): Promise<void> {
    const requireWhole = this.expectation();
    requireWhole(await db.selectFrom("store_facts").select(["id", "revision"]).executeTakeFirst());
  }
}
