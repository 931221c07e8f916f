import { join } from "node:path";
import { LaneproofError, messageOf, parseShape, parseUniqueJson } from "@laneproof/core";
import { readIfThere, type Store, writePrivateFile } from "@laneproof/store";
import { Type } from "typebox";

/** How much history a host keeps. What is past either an age or a count goes. */
export interface Retention {
  /** For ended lanes. Default: 30. */
  readonly days: number;
  /** Default: 10,000. */
  readonly lanes: number;
  /** For audit entries. Default: 365. */
  readonly auditDays: number;
  /** Default: 1,000,000. */
  readonly auditEntries: number;
}

export const DEFAULT_RETENTION: Retention = {
  days: 30,
  lanes: 10_000,
  auditDays: 365,
  auditEntries: 1_000_000,
};
const FORMAT = "laneproof/retention/v1";

const figure = Type.Optional(Type.Integer({ minimum: 1, maximum: 1_000_000_000 }));
const figures = { days: figure, lanes: figure, auditDays: figure, auditEntries: figure };
const GivenSchema = Type.Object(figures, { additionalProperties: false });
const FileSchema = Type.Object({ format: Type.Literal(FORMAT), ...figures }, { additionalProperties: false });

/** The given settings, merged over those saved in the folder: a host that `run` starts must not drop what `serve` keeps. */
export async function keptRetention(
  stateDir: string,
  given: Partial<Retention> = {},
): Promise<Partial<Retention>> {
  const path = join(stateDir, "retention.json");
  const named = Object.entries<unknown>(given).filter(([, value]) => value !== undefined);
  const changes = parseShape(GivenSchema, Object.fromEntries(named), "The retention");
  const chosen = { ...(await remembered(path)), ...changes };
  if (named.length > 0)
    await writePrivateFile(path, `${JSON.stringify({ format: FORMAT, ...chosen }, null, 2)}\n`);
  return chosen;
}

/**
 * The lane retention of a shared store. A host that was given none uses the last that was saved in the store, so that it
 * does not drop what another was told to keep.
 */
export async function sharedRetention(
  store: Store,
  { days, lanes }: Partial<Retention>,
): Promise<Partial<Retention>> {
  const note = await store.retention.settings();
  const told = parseShape(GivenSchema, JSON.parse(note ?? "{}"), "The store's retention");
  const merged = { ...told, ...(days && { days }), ...(lanes && { lanes }) };
  if (merged.days !== told.days || merged.lanes !== told.lanes)
    await store.retention.saveSettings(JSON.stringify(merged));
  return merged;
}

async function remembered(path: string): Promise<Partial<Retention>> {
  try {
    const bytes = await readIfThere(path);
    if (bytes === undefined) return {};
    const { format: _format, ...chosen } = parseShape(
      FileSchema,
      parseUniqueJson(bytes.toString(), "It"),
      "It",
    );
    return chosen;
  } catch (cause) {
    throw new LaneproofError(
      "INVALID",
      `${path} cannot be read (${messageOf(cause)}). Mend it, or remove it and give the --keep flags again.`,
      { cause },
    );
  }
}
