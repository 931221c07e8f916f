import { join } from "node:path";
import { type ErrorCode, LaneproofError, parseJsonFile } from "@laneproof/core";
import { type Kysely, sql } from "kysely";
import { type Static, Type } from "typebox";
import { overwriteInPlace, readIfThere, writePrivateFile } from "../disk/private-files.ts";
import { isMissingTable } from "../schema/migrate.ts";

const FORMAT = "laneproof/store-head/v1";

/** Within one sector, so that a power cut leaves the old text or the new. */
const FILE_BYTES = 256;

const HeadSchema = Type.Object({
  format: Type.Literal(FORMAT),
  shared: Type.Boolean(),
  id: Type.String(),
  revision: Type.Integer(),
  epoch: Type.Integer(),
  policyVersion: Type.Integer(),
});
type HeadFile = Static<typeof HeadSchema>;

/** A store's id, and its counters that only ever rise: the ledger's revision, the highest epoch and the policy version. */
export type Progress = Omit<HeadFile, "format" | "shared">;

/** The database is not the one that a state folder has written to, or has less than it had. */
export class StoreLost extends LaneproofError {
  readonly problem: string;

  constructor(
    problem: string,
    { code = "STORE_FAILED", ...options }: { cause?: unknown; code?: ErrorCode } = {},
  ) {
    super(
      code,
      `${problem} To go on could repeat an effect whose outcome is unknown, reuse an epoch or undo a change of policy. Restore it from a backup that has everything, or run "laneproof store accept" on this state folder to go on without what was lost.`,
      options,
    );
    this.problem = problem;
  }
}

/** The latest progress of a state folder's store. It is kept outside the store, so that a restored older copy is noticed. */
export class StoreHead {
  readonly #path: string;
  #head: HeadFile | undefined;

  private constructor(path: string, head: HeadFile | undefined) {
    this.#path = path;
    this.#head = head;
  }

  static pathIn(stateDir: string): string {
    return join(stateDir, "store.head");
  }

  /** The caller must hold the folder's lock. */
  static async read(stateDir: string): Promise<StoreHead> {
    const path = StoreHead.pathIn(stateDir);
    const bytes = await readIfThere(path);
    try {
      return new StoreHead(path, bytes && parseJsonFile(HeadSchema, bytes, path));
    } catch (cause) {
      throw new StoreLost(`${path} is damaged, so nothing shows that the store is whole.`, { cause });
    }
  }

  /** An empty one, which replaces the folder's file when it begins. */
  static blank(stateDir: string): StoreHead {
    return new StoreHead(StoreHead.pathIn(stateDir), undefined);
  }

  get seen(): (Progress & { shared: boolean }) | undefined {
    return this.#head;
  }

  /** Starts to record this store's progress. */
  async begin(progress: Progress, shared: boolean): Promise<void> {
    const head = { format: FORMAT, shared, ...progress } as const;
    await writePrivateFile(this.#path, serialize(head));
    this.#head = head;
  }

  /** Call it once the value is committed to the store. */
  reached(counter: "revision" | "epoch" | "policyVersion", value: number): void {
    if (this.#head === undefined || value <= this.#head[counter]) return;
    this.#head = { ...this.#head, [counter]: value };
    // A head that lags never refuses an intact store, so this needs no sync, and may fail.
    overwriteInPlace(this.#path, serialize(this.#head));
  }
}

/** How `found` falls short of what was `seen`, as the end of a sentence about the store. */
export function shortfallOf(
  found: Partial<Progress> | undefined,
  seen: Partial<Progress>,
): string | undefined {
  if (found === undefined) return "is missing or empty, though this state folder has used it";
  if (seen.id !== undefined && found.id !== seen.id)
    return "has other contents than the one that this state folder has used";
  const names = { revision: "ledger revision", epoch: "highest epoch", policyVersion: "policy version" };
  for (const counter of ["revision", "epoch", "policyVersion"] as const) {
    const [has, had = 0] = [found[counter], seen[counter]];
    if (has !== undefined && has < had)
      return `is an older copy, or has lost rows: its ${names[counter]} is ${has}, and was ${had}`;
  }
  return undefined;
}

/** It only reads, so that a database which is then refused is left as it is. */
export async function progressOf<Tables>(db: Kysely<Tables>): Promise<Progress | undefined> {
  const query = sql<Progress>`select id,
    (select max(n) from (select revision as n from store_facts union all select max(revision) from effects) as r) as revision,
    (select coalesce(max(n), 0) from (select max(epoch) as n from lanes union all select max(epoch) from epoch_marks) as e) as epoch,
    (select coalesce(max(version), 0) from policies) as "policyVersion"
    from store_facts`;
  try {
    return (await query.execute(db)).rows[0];
  } catch (error) {
    if (isMissingTable(error)) return undefined;
    throw error;
  }
}

function serialize(head: HeadFile): string {
  return `${JSON.stringify(head).padEnd(FILE_BYTES - 1)}\n`;
}
