import { type Draft, type DraftFilter, type DraftStatus, statusOf } from "@laneproof/core";
import { type Kysely, type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import type { Tables } from "../schema/tables.ts";

/** Who reads the drafts, and the revision of the policy in force. */
export interface DraftReader {
  readonly name: string;
  readonly revision: number;
}

export interface StoredDraft {
  readonly draft: Draft;
  /** Whether its author knows how it ended. */
  readonly seen: boolean;
}

/** Proposed versions of the policy, whatever became of them. */
export class DraftStore {
  readonly #db: Kysely<Tables>;

  constructor(db: Kysely<Tables>) {
    this.#db = db;
  }

  async save(draft: Draft): Promise<void> {
    const { id, author, revision } = draft;
    const state = statusOf(draft, revision);
    const published = draft.state === "published" ? draft : undefined;
    const seen = Number(state === "withdrawn" || published?.publisher === author);
    const changing = { draft: JSON.stringify(draft), state, version: published?.version ?? null, seen };
    await this.#db
      .insertInto("policy_drafts")
      .values({ id, created_at: draft.createdAt, author, revision, ...changing })
      .onConflict((conflict) => conflict.column("id").doUpdateSet(changing))
      .execute();
  }

  async markSeen(id: string): Promise<void> {
    await this.#db.updateTable("policy_drafts").set({ seen: 1 }).where("id", "=", id).execute();
  }

  async find(id: string): Promise<StoredDraft | undefined> {
    return (await read(this.#all().where("id", "=", id)))[0];
  }

  /** The drafts that became the versions from `oldest` to `newest`. */
  published(oldest: number, newest: number): Promise<StoredDraft[]> {
    return read(this.#all().where("version", ">=", oldest).where("version", "<=", newest));
  }

  /** All that wait, and all of the reader's own whose end they have not seen. Newest first. */
  current(reader: DraftReader, filter: DraftFilter): Promise<StoredDraft[]> {
    return read(this.#matching(reader, filter).where(isCurrent(reader)));
  }

  /** The others, newest first. */
  earlier(reader: DraftReader, filter: DraftFilter, limit: number, before?: Draft): Promise<StoredDraft[]> {
    const all = this.#matching(reader, filter)
      .where((row) => row.not(isCurrent(reader)))
      .limit(limit);
    return read(
      before ? all.where(sql<boolean>`(created_at, id) < (${before.createdAt}, ${before.id})`) : all,
    );
  }

  /** Who wrote each current draft, and its status. It reads no draft's content. */
  tally(reader: DraftReader): Promise<{ author: string; status: DraftStatus }[]> {
    return this.#db
      .selectFrom("policy_drafts")
      .select(["author", statusAt(reader.revision).as("status")])
      .where(isCurrent(reader))
      .execute();
  }

  #matching({ revision }: DraftReader, { state, author }: DraftFilter): Rows {
    let rows = this.#all();
    if (state !== undefined) rows = rows.where(statusAt(revision), "=", state);
    if (author !== undefined) rows = rows.where(sql`lower(author)`, "=", author.toLowerCase());
    return rows;
  }

  #all(): Rows {
    return this.#db
      .selectFrom("policy_drafts")
      .select(["draft", "seen"])
      .orderBy("created_at", "desc")
      .orderBy("id", "desc");
  }
}

type Rows = SelectQueryBuilder<Tables, "policy_drafts", { draft: string; seen: number }>;

async function read(rows: Rows): Promise<StoredDraft[]> {
  return (await rows.execute()).map((row) => ({
    draft: JSON.parse(row.draft) as Draft,
    seen: row.seen === 1,
  }));
}

/** As `statusOf`. */
function statusAt(revision: number): RawBuilder<DraftStatus> {
  return sql`(case when state in ('open', 'approved') and revision <> ${revision} then 'overtaken' else state end)`;
}

function isCurrent({ name, revision }: DraftReader): RawBuilder<boolean> {
  return sql`(${statusAt(revision)} in ('open', 'approved') or (author = ${name} and seen = 0))`;
}
