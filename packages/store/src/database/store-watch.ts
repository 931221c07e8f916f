import type { Kysely } from "kysely";
import type { Tables } from "../schema/tables.ts";
import { type Progress, shortfallOf, type StoreHead, StoreLost } from "./store-head.ts";

type Ledger = Pick<Progress, "id" | "revision">;

/** Tracks an open store's progress, and notices a shared one that is replaced or rolled back under a running host. */
export class StoreWatch {
  #progress: Progress;
  #head: StoreHead | undefined;
  /** It is never cleared: other hosts may write on until the counters look right again. */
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

  /** Call it once the value is committed to the store. */
  reached(counter: "revision" | "epoch" | "policyVersion", value: number): void {
    if (this.#lost || !(value > this.#progress[counter])) return;
    this.#progress = { ...this.#progress, [counter]: value };
    this.#head?.reached(counter, value);
  }

  /** Call it before a query. The function that it gives throws if the result is behind the progress at this call. */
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
