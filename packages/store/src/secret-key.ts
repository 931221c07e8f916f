import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { LaneproofError } from "@laneproof/core";
import { writePrivateFile } from "./private-files.ts";

const FORM = /^laneproof-key-v1:([0-9a-f]{64})\s*$/;

/** The 256-bit key in a 0600 file, which is made if there is none. The caller must hold the folder's lock. */
export async function secretKeyAt(path: string): Promise<Buffer> {
  let text: string;
  try {
    text = await readFile(path, "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    text = `laneproof-key-v1:${randomBytes(32).toString("hex")}\n`;
    await writePrivateFile(path, text);
  }
  const hex = FORM.exec(text)?.[1];
  if (hex !== undefined) return Buffer.from(hex, "hex");
  throw new LaneproofError(
    "STORE_FAILED",
    `${path} is damaged. Restore it from a backup, or reconcile the open effects on their sites and delete it.`,
  );
}
