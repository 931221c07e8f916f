import type { ColumnDataType, ColumnDefinitionBuilder, Kysely } from "kysely";

/** As `add column if not exists`, which SQLite lacks. */
export async function addColumn<Tables>(
  db: Kysely<Tables>,
  table: string,
  name: string,
  type: ColumnDataType,
  build?: (column: ColumnDefinitionBuilder) => ColumnDefinitionBuilder,
): Promise<void> {
  try {
    await db.schema.alterTable(table).addColumn(name, type, build).execute();
  } catch (error) {
    if (!(error instanceof Error && error.message.includes("duplicate column name"))) throw error;
  }
}
