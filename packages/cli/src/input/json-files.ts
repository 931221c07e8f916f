import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { LaneproofError, messageOf, parseJsonFile } from "@laneproof/core";
import type { Static, TSchema } from "typebox";

/** Reads a file that a person wrote. `what` names it in an error. */
export async function readJsonFile<Schema extends TSchema>(
  schema: Schema,
  file: string,
  what: string,
): Promise<Static<Schema>> {
  // One byte past the reader's limit is enough to refuse a huge or endless file.
  const bytes = await buffer(createReadStream(file, { end: 2 ** 20 })).catch((cause: unknown) => {
    throw new LaneproofError("INVALID", `${what} cannot be read (${messageOf(cause)}). Give a JSON file.`, {
      cause,
    });
  });
  return parseJsonFile(schema, bytes, what);
}
