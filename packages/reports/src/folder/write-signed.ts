import { existsSync } from "node:fs";
import { join } from "node:path";
import { LaneproofError } from "@laneproof/core";
import type { Contents } from "../contents.ts";
import { seal } from "../envelope.ts";
import { sha256 } from "../format/digest.ts";
import {
  MANIFEST_FILE,
  PREDICATE_TYPE,
  RECORDS_PREDICATE_TYPE,
  type Statement,
  STATEMENT_TYPE,
} from "../format/manifest.ts";
import type { SigningKey } from "../keys.ts";
import { requireNoSecret } from "../secrets.ts";
import { renderViews } from "../views/views.ts";
import { VIEW_MARK } from "../views/wording.ts";
import { fileProblem, readUntrusted, writeWhole } from "./files.ts";
import { MOST_FOLDER_BYTES } from "./inspect.ts";

/**
 * Scans `files`, writes them and their views, and signs last: a folder without a manifest never verifies.
 * Views are not scanned, since they hold nothing but what the files and the predicate do.
 */
export async function writeSigned(
  folder: string,
  contents: Contents,
  files: ReadonlyMap<string, string | Buffer>,
  key: SigningKey,
): Promise<void> {
  const claim =
    contents.kind === "run"
      ? ({ predicateType: PREDICATE_TYPE, predicate: contents.run } as const)
      : ({ predicateType: RECORDS_PREDICATE_TYPE, predicate: { signer: contents.signer } } as const);
  for (const [name, content] of files) await requireNoSecret(name, content.toString());
  await requireNoSecret(MANIFEST_FILE, indented(claim));

  const views = await renderViews({ ...contents, problems: [], signedBy: null });
  const subject = [...files, ...views].map(([name, content]) => ({
    name,
    digest: { sha256: sha256(content) },
  }));
  const statement: Statement = { _type: STATEMENT_TYPE, subject, ...claim };
  await writeViews(folder, views);
  await inOutFolder(folder, async () => {
    for (const [name, content] of files) await writeWhole(join(folder, name), content);
    await writeWhole(join(folder, MANIFEST_FILE), indented(seal(statement, key.privateKey)));
  });
}

/** Replaces no file but an earlier view, or one whose name the folder's manifest lists. */
export function writeViews(
  folder: string,
  views: ReadonlyMap<string, string>,
  listed: readonly string[] = [],
): Promise<void> {
  return inOutFolder(folder, async () => {
    for (const name of views.keys()) {
      const path = join(folder, name);
      if (listed.includes(name) || !existsSync(path) || (await isOwnView(path))) continue;
      throw new Error(`${name} is there and is not a file that laneproof wrote`);
    }
    for (const [name, text] of views) await writeWhole(join(folder, name), text);
  });
}

export function isOwnView(path: string): Promise<boolean> {
  return readUntrusted(path, MOST_FOLDER_BYTES).then(
    (bytes) => bytes.subarray(0, 1000).includes(VIEW_MARK),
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
