import type { ActorIdentity, Draft, SignedPolicy } from "@laneproof/core";
import type { Kysely, SelectQueryBuilder } from "kysely";
import type { Tables } from "../schema/tables.ts";
import { DraftStore } from "./drafts.ts";
import type { StoreWatch } from "./store-watch.ts";

/** Whose policy a device obeys. */
export interface Enrolment {
  readonly device: string;
  /** PEM. */
  readonly publicKey: string;
  /** The URL or file that it follows. Null if the policy is administered on the device itself. */
  readonly source: string | null;
}

/** Signed versions, drafts and pairings. Secrets are here only as digests. A call that has resolved is on disk. */
export class PolicyStore {
  readonly drafts: DraftStore;
  readonly #db: Kysely<Tables>;
  readonly #watch: StoreWatch;

  constructor(db: Kysely<Tables>, watch: StoreWatch) {
    this.#watch = watch;
    this.#db = db;
    this.drafts = new DraftStore(db);
  }

  /** The device's own, or else that of another device, with which it shares the store. */
  async enrolment(device: string): Promise<Enrolment | undefined> {
    const rows = await this.#db.selectFrom("enrolments").selectAll().orderBy("device").execute();
    const row = rows.find((one) => one.device === device) ?? rows[0];
    return row && { device: row.device, publicKey: row.public_key, source: row.source };
  }

  /** Adds a version, in one step with the enrolment or the draft that it comes with. */
  async add(policy: SignedPolicy, along: { enrolment?: Enrolment; draft?: Draft }): Promise<void> {
    await this.#db.transaction().execute(async (tx) => {
      await tx
        .insertInto("policies")
        .values({ version: policy.edition.version, bundle: policy.bundle })
        .execute();
      if (along.enrolment) await new PolicyStore(tx, this.#watch).enrol(along.enrolment);
      if (along.draft) await new DraftStore(tx).save(along.draft);
    });
    this.#watch.reached("policyVersion", policy.edition.version);
  }

  /** A store has one key, so the enrolments under another go. */
  async enrol({ device, publicKey, source }: Enrolment): Promise<void> {
    const trust = { public_key: publicKey, source };
    await this.#db.deleteFrom("enrolments").where("public_key", "<>", publicKey).execute();
    await this.#db
      .insertInto("enrolments")
      .values({ device, ...trust })
      .onConflict((conflict) => conflict.column("device").doUpdateSet(trust))
      .execute();
  }

  /** 0 if there is no policy. */
  async latestVersion(): Promise<number> {
    return (await latestPolicyVersion(this.#db).executeTakeFirst())?.version ?? 0;
  }

  /** Bundles, newest first, from `atMost` down. */
  async bundles(limit: number, atMost = 2 ** 31 - 1): Promise<string[]> {
    const rows = await this.#db
      .selectFrom("policies")
      .select("bundle")
      .where("version", "<=", atMost)
      .orderBy("version", "desc")
      .limit(limit)
      .execute();
    return rows.map(({ bundle }) => bundle);
  }

  /** The oldest bundle after a version. */
  async bundleAfter(version: number): Promise<string | undefined> {
    const later = this.#db.selectFrom("policies").select("bundle").where("version", ">", version);
    return (await later.orderBy("version").limit(1).executeTakeFirst())?.bundle;
  }

  /** An actor has one code: a new one voids the last. */
  async addCode(digest: string, identity: ActorIdentity, expiresAt: string): Promise<void> {
    await this.#db.transaction().execute(async (tx) => {
      await tx.deleteFrom("pairing_codes").where("actor", "=", identity.actor).execute();
      await tx
        .insertInto("pairing_codes")
        .values({ digest, ...identity, expires_at: expiresAt })
        .execute();
    });
  }

  async code(digest: string, now: string): Promise<ActorIdentity | undefined> {
    return this.#db
      .selectFrom("pairing_codes")
      .select(["device", "actor", "generation"])
      .where("digest", "=", digest)
      .where("expires_at", ">", now)
      .executeTakeFirst();
  }

  /** The codes that were neither used nor replaced. */
  codes(): Promise<Tables["pairing_codes"][]> {
    return this.#db.selectFrom("pairing_codes").selectAll().execute();
  }

  /** Spends the code and adds the credential, in one step. False if the code was already spent. */
  redeem(codeDigest: string, digest: string, identity: ActorIdentity): Promise<boolean> {
    return this.#db.transaction().execute(async (tx) => {
      const spent = await tx.deleteFrom("pairing_codes").where("digest", "=", codeDigest).executeTakeFirst();
      if (spent.numDeletedRows === 0n) return false;
      await tx
        .insertInto("actor_credentials")
        .values({ digest, ...identity })
        .execute();
      return true;
    });
  }

  async actor(digest: string): Promise<ActorIdentity | undefined> {
    return this.#db
      .selectFrom("actor_credentials")
      .select(["device", "actor", "generation"])
      .where("digest", "=", digest)
      .executeTakeFirst();
  }

  /** The digest of an actor's credential, or of a pairing code, that begins with these hexadecimal digits. */
  async digestBeginning(start: string): Promise<string | undefined> {
    for (const table of ["actor_credentials", "pairing_codes"] as const) {
      const row = await this.#db
        .selectFrom(table)
        .select("digest")
        .where("digest", ">=", start.padEnd(64, "0"))
        .where("digest", "<=", start.padEnd(64, "f"))
        .executeTakeFirst();
      if (row) return row.digest;
    }
    return undefined;
  }
}

export function latestPolicyVersion(
  db: Kysely<Tables>,
): SelectQueryBuilder<Tables, "policies", { version: number }> {
  return db.selectFrom("policies").select("version").orderBy("version", "desc").limit(1);
}
