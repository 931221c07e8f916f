import { randomBytes } from "node:crypto";
import type { Kysely, Migration, RawBuilder } from "kysely";
import { latestPolicyVersion } from "./policies.ts";
import { addColumn } from "./schema-steps.ts";
import type { StoreWatch } from "./store-watch.ts";
import type { Tables } from "./tables.ts";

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

export interface SlotTenancy {
  readonly slot: string;
  readonly lane: string;
  readonly holder: string;
}

export const HOSTS_MIGRATION: Migration = {
  async up(db: Kysely<Tables>): Promise<void> {
    await db.schema
      .createTable("store_facts")
      .ifNotExists()
      .addColumn("id", "text", (column) => column.primaryKey())
      .addColumn("seed", "text", (column) => column.notNull())
      .addColumn("key_check", "text")
      .addColumn("revision", "bigint", (column) => column.notNull())
      .execute();
    await giveIdentity(db);
    await db.schema
      .createTable("hosts")
      .ifNotExists()
      .addColumn("id", "text", (column) => column.primaryKey())
      .addColumn("home", "text", (column) => column.notNull())
      .addColumn("device", "text", (column) => column.notNull())
      .addColumn("url", "text", (column) => column.notNull())
      .addColumn("expires_at", "double precision", (column) => column.notNull())
      .addColumn("ttl_ms", "integer", (column) => column.notNull())
      .execute();
    await db.schema
      .createTable("slot_owners")
      .ifNotExists()
      .addColumn("slot", "text", (column) => column.primaryKey())
      .addColumn("host", "text", (column) => column.notNull().references("hosts.id").onDelete("cascade"))
      .addColumn("lane_id", "text", (column) => column.notNull())
      .addColumn("holder", "text", (column) => column.notNull())
      .execute();
    await db.schema
      .createTable("claims")
      .ifNotExists()
      .addColumn("lane_id", "text", (column) => column.primaryKey())
      .addColumn("host", "text", (column) => column.notNull().references("hosts.id").onDelete("cascade"))
      .addColumn("claims", "text", (column) => column.notNull())
      .execute();
    for (const name of ["host", "home"])
      await addColumn(db, "lanes", name, "text", (column) => column.notNull().defaultTo(""));
    await db.schema.createIndex("lanes_by_home").ifNotExists().on("lanes").column("home").execute();
    await addColumn(db, "effects", "host", "text", (column) => column.notNull().defaultTo(""));
    await addColumn(db, "effects", "revision", "bigint", (column) => column.notNull().defaultTo(0));
    await db.schema
      .createIndex("effects_by_revision")
      .ifNotExists()
      .on("effects")
      .column("revision")
      .execute();
  },
};

/** Gives a store that has none its id and seed. */
export async function giveIdentity(db: Kysely<Tables>): Promise<void> {
  const [id, seed] = [`store-${randomBytes(8).toString("hex")}`, randomBytes(32).toString("hex")];
  if ((await db.selectFrom("store_facts").select("id").executeTakeFirst()) === undefined)
    await db.insertInto("store_facts").values({ id, seed, key_check: null, revision: 0 }).execute();
}

/** The hosts that share the store, and the slots that each has. All times are the database's. */
export class HostStore {
  readonly writer: Writer;
  readonly #db: Kysely<Tables>;
  readonly #lifeline: Kysely<Tables>;
  readonly #now: RawBuilder<number>;
  readonly #watch: StoreWatch;

  constructor(
    db: Kysely<Tables>,
    lifeline: Kysely<Tables>,
    writer: Writer,
    now: RawBuilder<number>,
    watch: StoreWatch,
  ) {
    this.#watch = watch;
    this.#lifeline = lifeline;
    this.#db = db;
    this.writer = writer;
    this.#now = now;
  }

  /** The store's lasting id, a random seed that is the same for all its hosts, and the time. */
  facts(): Promise<{ id: string; seed: string; now: number }> {
    const facts = this.#db.selectFrom("store_facts").select(["id", "seed", this.#now.as("now")]);
    return facts.executeTakeFirstOrThrow();
  }

  /** Whether `check` is the first one that any host has shown. */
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
    await this.#watch.confirm(this.#lifeline);
    const latest = latestPolicyVersion(this.#db);
    const renewed = await this.#lifeline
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

  /** Takes a slot for a lane of this host. If another host has it, gives that tenancy instead. */
  async takeSlot({ slot, lane, holder }: SlotTenancy): Promise<(SlotTenancy & { host: string }) | undefined> {
    const { host } = this.writer;
    for (;;) {
      // In a transaction, so that one which was given up for lost cannot land after its release.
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
      const other = (await this.tenancies()).find((one) => one.slot === slot);
      if (other) return other;
    }
  }

  async renameHolder({ lane, holder }: SlotTenancy): Promise<void> {
    await this.#db.updateTable("slot_owners").set({ holder }).where("lane_id", "=", lane).execute();
  }

  async releaseSlot(lane: string): Promise<void> {
    await this.#db.deleteFrom("slot_owners").where("lane_id", "=", lane).execute();
  }

  tenancies(): Promise<(SlotTenancy & { host: string })[]> {
    return this.#db.selectFrom("slot_owners").select(["slot", "lane_id as lane", "holder", "host"]).execute();
  }
}
