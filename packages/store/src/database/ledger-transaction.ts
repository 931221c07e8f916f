import { LaneproofError, type StoredEffect } from "@laneproof/core";
import type { Kysely } from "kysely";
import type { Tables } from "../schema/tables.ts";
import { EffectStore } from "./effects.ts";
import type { Writer } from "./hosts.ts";
import type { StoreWatch } from "./store-watch.ts";

/** What other hosts have done to the ledger. */
export interface RemoteChanges {
  /** The effects that they have changed. */
  readonly changed: readonly StoredEffect[];
  /** The ids of all open effects. */
  readonly open: ReadonlySet<string>;
  /** The ids of the open effects whose host is gone. */
  readonly orphaned: readonly string[];
  /** Their open lanes that have claims. */
  readonly lanes: readonly { readonly id: string; readonly claims: readonly string[] }[];
}

/** A transaction on a shared ledger. Only one runs at a time, among all hosts. */
export class LedgerTransaction {
  /** Each transaction takes the next revision, and stamps its rows with it. */
  readonly revision: number;
  readonly #tx: Kysely<Tables>;
  readonly #writer: Writer;
  readonly #watch: StoreWatch;

  private constructor(tx: Kysely<Tables>, writer: Writer, watch: StoreWatch, revision: number) {
    this.#watch = watch;
    this.#tx = tx;
    this.#writer = writer;
    this.revision = revision;
  }

  /** Resolves once what `work` wrote is on disk. It rejects for a host that has been removed. */
  static async run(
    db: Kysely<Tables>,
    writer: Writer,
    watch: StoreWatch,
    work: (transaction: LedgerTransaction) => Promise<void>,
  ): Promise<void> {
    const requireWhole = watch.expectation();
    const revision = await db.transaction().execute(async (tx) => {
      // This row's lock serializes the hosts.
      const row = await tx
        .updateTable("store_facts")
        .set((facts) => ({ revision: facts("revision", "+", 1) }))
        .where((facts) =>
          facts.exists(tx.selectFrom("hosts").select("id").where("hosts.id", "=", writer.host)),
        )
        .returning(["id", "revision"])
        .executeTakeFirst();
      if (!row) throw new LaneproofError("STORE_FAILED", "The other hosts have given this one up.");
      requireWhole({ id: row.id, revision: row.revision - 1 });
      await work(new LedgerTransaction(tx, writer, watch, row.revision));
      return row.revision;
    });
    watch.reached("revision", revision);
  }

  /** The changes after revision `seen`. With none, every open effect counts as changed. */
  async remoteChanges(seen: number | undefined): Promise<RemoteChanges> {
    const { host } = this.#writer;
    const rows = await this.#tx
      .selectFrom("effects")
      .leftJoin("hosts", "hosts.id", "effects.host")
      .select(["effects.id", "open", "hosts.id as member"])
      .select((row) => {
        const isRemoteChange = row.and([row("revision", ">", seen ?? -1), row("host", "<>", host)]);
        return row.case().when(isRemoteChange).then(row.ref("effect")).end().as("effect");
      })
      .where((row) =>
        row.or([row("open", "=", 1), ...(seen === undefined ? [] : [row("revision", ">", seen)])]),
      )
      .orderBy("effects.id")
      .execute();
    const lanes = await this.#tx.selectFrom("claims").selectAll().where("host", "<>", host).execute();
    const open = rows.filter((row) => row.open === 1);
    return {
      changed: rows.flatMap(({ effect }) => (effect === null ? [] : [JSON.parse(effect) as StoredEffect])),
      open: new Set(open.map(({ id }) => id)),
      orphaned: open.filter(({ member }) => member === null).map(({ id }) => id),
      lanes: lanes.map((lane) => ({ id: lane.lane_id, claims: JSON.parse(lane.claims) as string[] })),
    };
  }

  save(effects: readonly StoredEffect[]): Promise<void> {
    return new EffectStore(this.#tx, this.#writer, this.#watch).saveAs(this.revision, effects);
  }

  /** Replaces a lane's claims. */
  async claim(lane: string, claims: readonly string[]): Promise<void> {
    await this.#tx.deleteFrom("claims").where("lane_id", "=", lane).execute();
    if (claims.length === 0) return;
    const row = { lane_id: lane, host: this.#writer.host, claims: JSON.stringify(claims) };
    await this.#tx.insertInto("claims").values(row).execute();
  }
}
