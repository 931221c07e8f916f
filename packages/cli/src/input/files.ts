import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { decodeText, LaneproofError, messageOf, parseJsonFile } from "@laneproof/core";
import type { Static, TSchema } from "typebox";

const MOST_FILE_BYTES = 2 ** 22;

/** A file that the user named. `what` names it in an error. It may be a pipe, and is read only so far that a size limit can refuse it. */
export function readGiven(file: string, what: string, mostBytes = MOST_FILE_BYTES): Promise<Buffer> {
  return buffer(createReadStream(file, { end: mostBytes })).catch((cause: unknown) => {
    throw new LaneproofError("INVALID", `${what} cannot be read (${messageOf(cause)}). Check the path.`, {
      cause,
    });
  });
}

export async function readTextFile(file: string, what: string): Promise<string> {
  return decodeText(await readGiven(file, what), what);
}

export async function readJsonFile<Schema extends TSchema>(
  schema: Schema,
  file: string,
  what: string,
): Promise<Static<Schema>> {
  return parseJsonFile(schema, await readGiven(file, what), what);
}
