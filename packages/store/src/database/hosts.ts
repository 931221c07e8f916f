import type { Kysely, RawBuilder } from "kysely";
import type { Tables } from "../schema/tables.ts";
import { latestPolicyVersion } from "./policies.ts";
import type { StoreWatch } from "./store-watch.ts";

/** The process that has opened the store. */
export interface Writer {
  readonly host: string;
  /** Names its state folder, which has one host at a time. */
  readonly home: string;
}

/** A host that shares the store. Its slots and claims last as long as this row. */
export interface Member extends Writer {
  readonly device: string;
  readonly url: string;
  /** By the database's clock. */
  readonly expiresAt: number;
  readonly ttlMs: number;
}

export interface SlotAssignment {
  readonly slot: string;
  readonly lane: string;
  readonly holder: string;
}

/** The hosts that share the store, and the slots that each has. All times are the database's. */
export class HostStore {
  readonly writer: Writer;
  readonly #db: Kysely<Tables>;
  readonly #heartbeatDb: Kysely<Tables>;
  readonly #now: RawBuilder<number>;
  readonly #watch: StoreWatch;

  constructor(
    db: Kysely<Tables>,
    heartbeatDb: Kysely<Tables>,
    writer: Writer,
    now: RawBuilder<number>,
    watch: StoreWatch,
  ) {
    this.#watch = watch;
    this.#heartbeatDb = heartbeatDb;
    this.#db = db;
    this.writer = writer;
    this.#now = now;
  }

  /** The store's lasting id, a random seed that is the same for all its hosts, and the time. */
  facts(): Promise<{ id: string; seed: string; now: number }> {
    const facts = this.#db.selectFrom("store_facts").select(["id", "seed", this.#now.as("now")]);
    return facts.executeTakeFirstOrThrow();
  }

  /** Whether `check` equals the stored key check value. The first host's is stored. */
  async agreesOn(check: string): Promise<boolean> {
    const { key_check: first } = await this.#db
      .updateTable("store_facts")
      .set((row) => ({ key_check: row.fn.coalesce("key_check", row.val(check)) }))
      .returning("key_check")
      .executeTakeFirstOrThrow();
    return first === check;
  }

  /** Adds this host, already expired. `renew` gives it time. */
  async join(device: string, ttlMs: number): Promise<void> {
    const { host: id, home } = this.writer;
    await this.#db
      .insertInto("hosts")
      .values({ id, home, device, url: "", ttl_ms: ttlMs, expires_at: this.#now })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  /** Gives the new expiry and the policy's latest version, or nothing if this host has been removed. */
  async renew(url: string): Promise<{ expiresAt: number; policyVersion: number | null } | undefined> {
    await this.#watch.confirm(this.#heartbeatDb);
    const latest = latestPolicyVersion(this.#db);
    const renewed = await this.#heartbeatDb
      .updateTable("hosts")
      .set((host) => ({ url, expires_at: host(this.#now, "+", host.ref("ttl_ms")) }))
      .where("id", "=", this.writer.host)
      .returning(["expires_at as expiresAt", latest.as("policyVersion")])
      .executeTakeFirst();
    this.#watch.reached("policyVersion", renewed?.policyVersion ?? 0);
    return renewed;
  }

  members(): Promise<Member[]> {
    return this.#db
      .selectFrom("hosts")
      .select(["id as host", "home", "device", "url", "expires_at as expiresAt", "ttl_ms as ttlMs"])
      .orderBy("url")
      .execute();
  }

  /** Removes a host that has expired, unless it has renewed since it was seen. */
  async removeExpired({ host, expiresAt }: Member): Promise<void> {
    await this.#db
      .deleteFrom("hosts")
      .where("id", "=", host)
      .where("expires_at", "=", expiresAt)
      .where("expires_at", "<", this.#now)
      .execute();
  }

  async leave(): Promise<void> {
    await this.#db.deleteFrom("hosts").where("id", "=", this.writer.host).execute();
  }

  /** Removes the hosts that had this state folder before. */
  async clearHome(): Promise<void> {
    await this.#db.deleteFrom("hosts").where("home", "=", this.writer.home).execute();
  }

  /** Takes a slot for a lane of this host. If another host has it, gives that assignment instead. */
  async takeSlot({
    slot,
    lane,
    holder,
  }: SlotAssignment): Promise<(SlotAssignment & { host: string }) | undefined> {
    const { host } = this.writer;
    for (;;) {
      // In a transaction, so that a write which timed out cannot commit after the slot's release.
      const taken = await this.#db.transaction().execute((tx) =>
        tx
          .insertInto("slot_owners")
          .values({ slot, host, lane_id: lane, holder })
          .onConflict((conflict) =>
            conflict
              .column("slot")
              .doUpdateSet({ lane_id: lane, holder })
              .where("slot_owners.host", "=", host),
          )
          .returning("slot")
          .executeTakeFirst(),
      );
      if (taken) return undefined;
      const other = (await this.slotAssignments()).find((one) => one.slot === slot);
      if (other) return other;
    }
  }

  async renameHolder({ lane, holder }: SlotAssignment): Promise<void> {
    await this.#db.updateTable("slot_owners").set({ holder }).where("lane_id", "=", lane).execute();
  }

  async releaseSlot(lane: string): Promise<void> {
    await this.#db.deleteFrom("slot_owners").where("lane_id", "=", lane).execute();
  }

  slotAssignments(): Promise<(SlotAssignment & { host: string })[]> {
    return this.#db.selectFrom("slot_owners").select(["slot", "lane_id as lane", "holder", "host"]).execute();
  }
}
