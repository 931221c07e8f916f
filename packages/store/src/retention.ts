import type { StoredEffect } from "@laneproof/core";
import type { Kysely, SelectQueryBuilder } from "kysely";
import type { Tables } from "./tables.ts";

/** Few enough that a host's other work is not kept waiting behind one transaction. */
const LANES_IN_A_BATCH = 100;
const IDS_IN_A_STATEMENT = 500;

/** In `epoch_marks`, the lanes that had no slot. No slot has this name. */
const NO_SLOT = "";

/** Which ended lanes are no longer wanted. */
export interface Surplus {
  /** Those that ended before this ISO 8601 time, */
  readonly endedBefore: string;
  /** and all but this many of the latest. */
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

  /** Drops some lanes, oldest first, with their leases, events and effects. Call it until it gives 0. */
  async dropLanes({ endedBefore, beyond }: Surplus): Promise<number> {
    const edge = await this.#db
      .selectFrom("lanes")
      .select(["id", "ended_at"])
      .where("ended_at", "is not", null)
      .orderBy("ended_at", "desc")
      .orderBy("id", "desc")
      .limit(1)
      .offset(beyond)
      .executeTakeFirst();
    const lanes = await settledLanes(this.#db)
      .select(["slot", "epoch"])
      .where((lane) =>
        lane.or([
          lane("ended_at", "<", endedBefore),
          ...(edge === undefined
            ? []
            : [
                lane("ended_at", "<", edge.ended_at),
                lane.and([lane("ended_at", "=", edge.ended_at), lane("id", "<=", edge.id)]),
              ]),
        ]),
      )
      .orderBy("ended_at")
      .limit(LANES_IN_A_BATCH)
      .execute();
    if (lanes.length === 0) return 0;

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
      if (gone.length > 0)
        await tx.deleteFrom("effects").where("lane_id", "in", gone).where("open", "=", 0).execute();
      return gone.length;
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
    if (ids.length > 0)
      await this.#db.deleteFrom("effects").where("id", "in", ids).where("open", "=", 0).execute();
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

/** The lanes that have ended, and have no open effect. */
function settledLanes(db: Kysely<Tables>): SelectQueryBuilder<Tables, "lanes", { id: string }> {
  return db
    .selectFrom("lanes")
    .select("id")
    .where("ended_at", "is not", null)
    .where("id", "not in", db.selectFrom("effects").select("lane_id").where("open", "=", 1));
}
