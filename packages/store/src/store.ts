import { LaneproofError, messageOf } from "@laneproof/core";
import { Kysely } from "kysely";
import { EffectStore } from "./effects.ts";
import { LaneStore } from "./lanes.ts";
import { migrate } from "./migrations.ts";
import { PolicyStore } from "./policies.ts";
import { RetentionStore } from "./retention.ts";
import { sqliteDialect } from "./sqlite.ts";
import type { Tables } from "./tables.ts";

export interface Store {
  readonly lanes: LaneStore;
  readonly effects: EffectStore;
  readonly policies: PolicyStore;
  readonly retention: RetentionStore;
  /** Reads from the database, and rejects if it cannot. It has no deadline of its own. */
  ping(): Promise<void>;
  close(): Promise<void>;
}

/** Opens the SQLite file at `path`, making or migrating it as needed. A file that cannot be read is left as it is. */
export async function openStore(path: string): Promise<Store> {
  let db: Kysely<Tables> | undefined;
  try {
    const opened = (db = new Kysely<Tables>({ dialect: sqliteDialect(path) }));
    await migrate(opened);
    return {
      lanes: new LaneStore(opened),
      effects: new EffectStore(opened),
      policies: new PolicyStore(opened),
      retention: new RetentionStore(opened),
      ping: async () => {
        await opened.selectFrom("lanes").select("id").limit(1).execute();
      },
      close: () => opened.destroy(),
    };
  } catch (cause) {
    await db?.destroy();
    if (cause instanceof LaneproofError) throw cause;
    throw new LaneproofError(
      "STORE_FAILED",
      `The store ${path} cannot be opened (${messageOf(cause)}). Restore it from a backup, or use another state folder.`,
      { cause },
    );
  }
}
