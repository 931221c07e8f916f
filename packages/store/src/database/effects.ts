import { forStoring, isOpen, type StoredEffect } from "@laneproof/core";
import type { CompiledQuery, Insertable, Kysely } from "kysely";
import { NoSpaceRetry } from "../disk/no-space.ts";
import type { Tables } from "../schema/tables.ts";
import type { Writer } from "./hosts.ts";
import type { StoreWatch } from "./store-watch.ts";

const ROWS_IN_A_STATEMENT = 500;

type Row = Insertable<Tables["effects"]>;

/** The effect ledger's rows. A call that has resolved is on disk. */
export class EffectStore {
  readonly #db: Kysely<Tables>;
  readonly #writer: Writer;
  readonly #watch: StoreWatch;
  readonly #retry = new NoSpaceRetry();
  #upsertOfOne: CompiledQuery | undefined;

  constructor(db: Kysely<Tables>, writer: Writer, watch: StoreWatch) {
    this.#watch = watch;
    this.#db = db;
    this.#writer = writer;
  }

  /** Adds or replaces effects, each of which must be given once. In a shared store, only a `LedgerTransaction` may. */
  async save(effects: readonly StoredEffect[]): Promise<void> {
    if (effects.length === 0) return;
    const revision = this.#watch.revision + 1;
    await this.#retry.write(() => this.saveAs(revision, effects));
    this.#watch.reached("revision", revision);
  }

  async saveAs(revision: number, effects: readonly StoredEffect[]): Promise<void> {
    const rows = effects.map((effect) => ({
      id: effect.id,
      lane_id: effect.lane,
      open: Number(isOpen(effect)),
      effect: JSON.stringify(forStoring(effect)),
      host: this.#writer.host,
      revision,
    }));
    for (let at = 0; at < rows.length; at += ROWS_IN_A_STATEMENT) {
      await this.#db.executeQuery(this.#upsert(rows.slice(at, at + ROWS_IN_A_STATEMENT)));
    }
  }

  async find(id: string): Promise<StoredEffect | undefined> {
    return (await this.#where("id", id))[0];
  }

  ofLane(laneId: string, latest?: number): Promise<StoredEffect[]> {
    return this.#where("lane_id", laneId, latest);
  }

  /** The effects that still block others. A host loads these when it starts. */
  open(): Promise<StoredEffect[]> {
    return this.#where("open", 1);
  }

  /** A page waits for the write of one row, so that statement is built only once. Its parameters are the row's values, in order. */
  #upsert(rows: readonly Row[]): CompiledQuery {
    const [only] = rows.length === 1 ? rows : [];
    if (only && this.#upsertOfOne) return { ...this.#upsertOfOne, parameters: Object.values(only) };
    const query = this.#db
      .insertInto("effects")
      .values(rows)
      .onConflict((conflict) =>
        conflict.column("id").doUpdateSet((row) => ({
          open: row.ref("excluded.open"),
          effect: row.ref("excluded.effect"),
          host: row.ref("excluded.host"),
          revision: row.ref("excluded.revision"),
        })),
      )
      .compile();
    if (only) this.#upsertOfOne = query;
    return query;
  }

  /** Ids sort by time, so this gives the oldest first. */
  async #where(
    column: "id" | "lane_id" | "open",
    value: string | number,
    latest?: number,
  ): Promise<StoredEffect[]> {
    const rows = await this.#db
      .selectFrom("effects")
      .select("effect")
      .where(column, "=", value)
      .orderBy("id", "desc")
      .$if(latest !== undefined, (query) => query.limit(latest ?? 0))
      .execute();
    return rows.map((row) => JSON.parse(row.effect) as StoredEffect).reverse();
  }
}
