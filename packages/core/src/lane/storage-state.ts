import { type Static, Type } from "typebox";
import { LaneproofError } from "../errors/error.ts";
import { parseJsonFile } from "../formats/json-file.ts";
import { parseShape } from "../formats/shape.ts";
import { escapeReplacementCharacters } from "../formats/text.ts";

export const MOST_STORAGE_STATE_BYTES = 2 ** 26;

const CookieSchema = Type.Object({
  name: Type.String(),
  value: Type.String(),
  domain: Type.String(),
  path: Type.Optional(Type.String()),
  expires: Type.Optional(Type.Number({ description: "Seconds since 1970, or -1 for a session cookie." })),
  httpOnly: Type.Optional(Type.Boolean()),
  secure: Type.Optional(Type.Boolean()),
  sameSite: Type.Optional(Type.Enum(["Strict", "Lax", "None"])),
  partitionKey: Type.Optional(Type.String()),
  _crHasCrossSiteAncestor: Type.Optional(Type.Boolean()),
});

const StorageStateSchema = Type.Object({
  cookies: Type.Optional(Type.Array(CookieSchema, { maxItems: 10_000 })),
  origins: Type.Optional(
    Type.Array(
      Type.Object({
        origin: Type.String(),
        localStorage: Type.Optional(Type.Array(Type.Object({ name: Type.String(), value: Type.String() }))),
      }),
      { maxItems: 1000 },
    ),
  ),
});

/** What Playwright's `storageState()` writes. It may have further fields, such as `indexedDB`. */
export type StorageState = Static<typeof StorageStateSchema>;

/** No error quotes a value. `what` names the file. */
export function readStorageState(bytes: Uint8Array, what: string): StorageState {
  // Playwright spells each level of an IndexedDB value with three.
  const rules = { mostBytes: MOST_STORAGE_STATE_BYTES, mostDepth: 500 };
  const otherKind = (): LaneproofError =>
    new LaneproofError(
      "INVALID",
      `${what} is not a Playwright storageState, which is a JSON object with "cookies" and "origins". Write one with context.storageState({ path }), or "npx playwright open --save-storage FILE URL".`,
    );
  const readable = bytes.length > MOST_STORAGE_STATE_BYTES ? bytes : escapeReplacementCharacters(bytes);
  const start = new TextDecoder("latin1").decode(readable.subarray(0, 4096));
  if (/^(SQLite format|#.*HTTP Cookie File)/.test(start)) throw otherKind();
  const outline = parseJsonFile(Type.Unknown(), readable, what, rules);
  if (!(outline instanceof Object && ("cookies" in outline || "origins" in outline))) throw otherKind();
  return parseShape(StorageStateSchema, outline, what);
}
