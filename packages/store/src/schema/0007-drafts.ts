import type { Kysely } from "kysely";
import { addColumn } from "./add-column.ts";

interface Facts {
  author: string;
  state: string;
  revision: number;
  version: number | null;
  seen: number;
}

/** Copies out of each draft what lists are filtered by. One that was rejected or published is no news to its author. */
export async function up(
  db: Kysely<{ policy_drafts: Facts & { id: string; draft: string } }>,
): Promise<void> {
  for (const name of ["author", "state"])
    await addColumn(db, "policy_drafts", name, "text", (column) => column.notNull().defaultTo(""));
  for (const name of ["revision", "seen"])
    await addColumn(db, "policy_drafts", name, "integer", (column) => column.notNull().defaultTo(0));
  await addColumn(db, "policy_drafts", "version", "integer");

  for (const { id } of await db.selectFrom("policy_drafts").select("id").execute()) {
    const row = db.selectFrom("policy_drafts").select("draft").where("id", "=", id);
    const draft = JSON.parse((await row.executeTakeFirstOrThrow()).draft) as Partial<Facts> & {
      reviewer?: string;
    };
    const { author, revision } = draft;
    const state = draft.state === "rejected" && draft.reviewer === author ? "withdrawn" : draft.state;
    const seen = state === "open" || state === "approved" ? 0 : 1;
    await db
      .updateTable("policy_drafts")
      .set({ author, state, revision, version: draft.version ?? null, seen })
      .where("id", "=", id)
      .execute();
  }
  // Each console counts drafts at every change, and in the table these come after a whole policy.
  await db.schema
    .createIndex("policy_drafts_by_age")
    .ifNotExists()
    .on("policy_drafts")
    .columns(["created_at", "id", "author", "state", "revision", "seen", "version"])
    .execute();
}
