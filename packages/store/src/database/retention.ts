import { setImmediate as nextTurn } from "node:timers/promises";
import type { StoredEffect } from "@laneproof/core";
import { type Kysely, type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import { beyondFairShare } from "../disk/fair-share.ts";
import type { Tables } from "../schema/tables.ts";

/** Few enough that a host's other work is not kept waiting behind one transaction. */
const LANES_IN_A_BATCH = 100;
const IDS_IN_A_STATEMENT = 500;

/** In `epoch_marks`, the lanes that had no slot. No slot has this name. */
const NO_SLOT = "";

/** The highest `end_order` that was ever given. */
export const LATEST_END: RawBuilder<number> = sql<number>`(select coalesce(max(n), 0) from (
  select max(end_order) as n from lanes union all select figure from store_notes where name = 'lane-ages') as ends)`;

/** Which ended lanes are no longer wanted. */
export interface DropLimits {
  /** Those up to this place in the order in which lanes have ended, */
  readonly expiredThrough: number;
  /** and all but this many, of which each opener has a fair share. */
  readonly beyond: number;
}

/**
 * Drops old history. A lane with an open effect is never dropped, and no epoch falls.
 * Any number of hosts may do this at once on one database.
 */
export class RetentionStore {
  readonly #db: Kysely<Tables>;

  constructor(db: Kysely<Tables>) {
    this.#db = db;
  }

  /** Replaces the note of how old the ended lanes are. Of two hosts that do this at once, either's note is sound. */
  async noteAges(change: (note: string | undefined, latestEnd: number) => string): Promise<void> {
    const known = this.#db.selectFrom("store_notes").select("note").where("name", "=", "lane-ages");
    const { figure, note } = await this.#db
      .selectNoFrom([LATEST_END.as("figure"), known.as("note")])
      .executeTakeFirstOrThrow();
    const row = { figure, note: change(note ?? undefined, figure) };
    await this.#db
      .insertInto("store_notes")
      .values({ name: "lane-ages", ...row })
      .onConflict((conflict) =>
        conflict.column("name").doUpdateSet(row).where("store_notes.figure", "<=", figure),
      )
      .execute();
  }

  /** The retention settings that a host was last given, as JSON. */
  async settings(): Promise<string | undefined> {
    const notes = this.#db.selectFrom("store_notes").select("note");
    return (await notes.where("name", "=", "retention").executeTakeFirst())?.note;
  }

  async saveSettings(note: string): Promise<void> {
    await this.#db
      .insertInto("store_notes")
      .values({ name: "retention", figure: 0, note })
      .onConflict((conflict) => conflict.column("name").doUpdateSet({ note }))
      .execute();
  }

  /** Drops lanes, oldest first, with their leases, events and effects, until it is done or `stop`ped. Gives their ids. */
  async dropLanes({ expiredThrough, beyond }: DropLimits, stop?: AbortSignal): Promise<string[]> {
    const ended = await this.#db
      .selectFrom("lanes")
      .select(["id", "opener", "end_order"])
      .where("end_order", "is not", null)
      .orderBy("end_order")
      .orderBy("ended_at")
      .orderBy("id")
      .execute();
    const expired = ended.findLastIndex((lane) => (lane.end_order ?? 0) <= expiredThrough) + 1;
    const surplus = beyondFairShare(
      ended.slice(expired).map(({ opener }) => opener),
      beyond,
    );
    const ids = ended
      .filter((_, index) => index < expired || surplus.has(index - expired))
      .map(({ id }) => id);
    const dropped: string[] = [];
    for (let at = 0; at < ids.length && !stop?.aborted; at += LANES_IN_A_BATCH) {
      dropped.push(...(await this.#dropSettled(ids.slice(at, at + LANES_IN_A_BATCH))));
      // SQLite answers without yielding, so each batch leaves a turn for everything else.
      await nextTurn();
    }
    return dropped;
  }

  async #dropSettled(unwanted: readonly string[]): Promise<string[]> {
    const lanes = await settledLanes(this.#db)
      .select(["slot", "epoch"])
      .where("id", "in", unwanted)
      .execute();
    if (lanes.length === 0) return [];

    // The marks come first, and only ever rise, so they need no transaction with what follows.
    await this.#markEpochs(lanes);
    const ids = lanes.map(({ id }) => id);
    return this.#db.transaction().execute(async (tx) => {
      const dropped = await tx
        .deleteFrom("lanes")
        .where("id", "in", settledLanes(tx).where("id", "in", ids))
        .returning("id")
        .execute();
      const gone = dropped.map(({ id }) => id);
      if (gone.length > 0) await dropSettledEffects(tx, "lane_id", gone);
      return gone;
    });
  }

  /** A late answer can write a settled effect again after its lane was dropped. `changedBefore` spares a lane that is opening. */
  async dropStrayEffects(changedBefore: number): Promise<void> {
    const strays = await this.#db
      .selectFrom("effects")
      .select(["id", "effect"])
      .where("open", "=", 0)
      .where("lane_id", "not in", this.#db.selectFrom("lanes").select("id"))
      .limit(IDS_IN_A_STATEMENT)
      .execute();
    const ids = strays
      .filter(({ effect }) => (JSON.parse(effect) as StoredEffect).changedAt < changedBefore)
      .map(({ id }) => id);
    if (ids.length > 0) await this.#db.transaction().execute((tx) => dropSettledEffects(tx, "id", ids));
  }

  /** Makes every later host start its lanes above an epoch that another store gave out. */
  keepEpoch(epoch: number): Promise<void> {
    return this.#markEpochs([{ slot: null, epoch }]);
  }

  async #markEpochs(lanes: readonly { slot: string | null; epoch: number }[]): Promise<void> {
    const marks = new Map<string, number>();
    for (const { slot, epoch } of lanes)
      marks.set(slot ?? NO_SLOT, Math.max(epoch, marks.get(slot ?? NO_SLOT) ?? 0));
    await this.#db
      .insertInto("epoch_marks")
      // In one order, so that two hosts never wait for each other's rows.
      .values([...marks.keys()].toSorted().map((slot) => ({ slot, epoch: marks.get(slot) ?? 0 })))
      .onConflict((conflict) =>
        conflict
          .column("slot")
          .doUpdateSet((row) => ({ epoch: row.ref("excluded.epoch") }))
          .whereRef("excluded.epoch", ">", "epoch_marks.epoch"),
      )
      .execute();
  }
}

/** The highest epoch of the lanes that were dropped, on one slot or on any. Read it after the lanes that remain. */
export async function highestDroppedEpoch(db: Kysely<Tables>, slot?: string): Promise<number> {
  const all = db.selectFrom("epoch_marks").select((row) => row.fn.max<number | null>("epoch").as("epoch"));
  const row = await (slot === undefined ? all : all.where("slot", "=", slot)).executeTakeFirst();
  return row?.epoch ?? 0;
}

/** The ledger's revision must not fall with them, or the store would pass for an older copy of itself. */
async function dropSettledEffects(
  tx: Kysely<Tables>,
  by: "id" | "lane_id",
  ids: readonly string[],
): Promise<void> {
  const latest = sql<number>`(select max(revision) from effects)`;
  await tx.updateTable("store_facts").set({ revision: latest }).where("revision", "<", latest).execute();
  await tx.deleteFrom("effects").where(by, "in", ids).where("open", "=", 0).execute();
}

/** The lanes that have ended, and have no open effect. */
function settledLanes(db: Kysely<Tables>): SelectQueryBuilder<Tables, "lanes", { id: string }> {
  return db
    .selectFrom("lanes")
    .select("id")
    .where("ended_at", "is not", null)
    .where("id", "not in", db.selectFrom("effects").select("lane_id").where("open", "=", 1));
}
