import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { LaneproofError } from "@laneproof/core";
import { fileProblem, MOST_FOLDER_BYTES, readUntrusted } from "@laneproof/verify";
import { REPORT_MARK } from "../render/text/wording.ts";

/** A reader sees the old file or the whole new one, and a link at `path` is replaced, not followed. */
export async function writeAtomically(path: string, content: string | Uint8Array): Promise<void> {
  const draft = join(dirname(path), `.${randomUUID()}.draft`);
  try {
    await writeFile(draft, content, { flag: "wx" });
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Replaces no file but an earlier report, or one whose name the folder's manifest lists. */
export function writeReportFiles(
  folder: string,
  reports: ReadonlyMap<string, string>,
  listed: readonly string[] = [],
): Promise<void> {
  return inOutFolder(folder, async () => {
    for (const name of reports.keys()) {
      const path = join(folder, name);
      if (listed.includes(name) || !existsSync(path) || (await isOwnReport(path))) continue;
      throw new Error(`${name} is there and is not a file that laneproof wrote`);
    }
    for (const [name, text] of reports) await writeAtomically(join(folder, name), text);
  });
}

export function isOwnReport(path: string): Promise<boolean> {
  return readUntrusted(path, MOST_FOLDER_BYTES).then(
    (bytes) => bytes.subarray(0, 1000).includes(REPORT_MARK),
    () => false,
  );
}

export async function inOutFolder<Result>(folder: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (cause) {
    const message = `Cannot write the run to ${folder}: ${fileProblem(cause)}. Mend that, or give --out another folder.`;
    throw new LaneproofError("INVALID", message, { cause });
  }
}

export function indented(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
