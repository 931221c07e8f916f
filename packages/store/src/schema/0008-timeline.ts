import type { LaneRecord } from "@laneproof/core";
import type { Kysely } from "kysely";
import { endedLaneRow } from "./ended-lane-row.ts";
import type { Tables } from "./tables.ts";

/** A record can have tens of megabytes. */
const RECORDS_AT_ONCE = 20;

export async function up(db: Kysely<Pick<Tables, "lanes" | "ended_lanes">>): Promise<void> {
  await db.schema
    .createTable("lane_browsing")
    .ifNotExists()
    .addColumn("lane_id", "text", (column) => column.notNull().references("lanes.id").onDelete("cascade"))
    .addColumn("position", "integer", (column) => column.notNull())
    .addColumn("event", "text", (column) => column.notNull())
    .addPrimaryKeyConstraint("lane_browsing_key", ["lane_id", "position"])
    .execute();
  await db.schema
    .createTable("ended_lanes")
    .ifNotExists()
    .addColumn("lane_id", "text", (column) => column.primaryKey().references("lanes.id").onDelete("cascade"))
    .addColumn("place", "text", (column) => column.notNull())
    .addColumn("search", "text", (column) => column.notNull())
    .addColumn("lane", "text", (column) => column.notNull())
    .execute();
  await db.schema
    .createIndex("ended_lanes_by_place")
    .ifNotExists()
    .on("ended_lanes")
    .column("place")
    .execute();

  const filed = db
    .selectFrom("lanes")
    .select(["id", "record"])
    .where("ended_at", "is not", null)
    .orderBy("id");
  for (let after: string | undefined = ""; after !== undefined;) {
    const lanes: { id: string; record: string | null }[] = await filed
      .where("id", ">", after)
      .limit(RECORDS_AT_ONCE)
      .execute();
    const rows = lanes.flatMap(({ record }) => rowOf(record ?? ""));
    if (rows.length > 0)
      await db
        .insertInto("ended_lanes")
        .values(rows)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    after = lanes.at(-1)?.id;
  }
}

/** One damaged record must not keep the store from opening. */
function rowOf(record: string): Tables["ended_lanes"][] {
  try {
    return [endedLaneRow(JSON.parse(record) as LaneRecord)];
  } catch {
    return [];
  }
}
