import type { KeyObject } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { folderVerdict, type FolderVerdict, type Problem } from "../contents.ts";
import { isViewName, REPORT_FILE, renderComparison, renderViews } from "../views/views.ts";
import { refuse } from "./files.ts";
import { inspect, MOST_FOLDER_BYTES, type Opened } from "./inspect.ts";
import { runFolders } from "./run-folders.ts";
import { inOutFolder, writeViews } from "./write-signed.ts";

export interface Reported {
  readonly written: readonly string[];
  readonly folders: readonly { folder: string; verdict: FolderVerdict; problems: readonly Problem[] }[];
}

/**
 * Verifies each folder, and writes what was found. One folder gets all its views again, unless `out` names a
 * page. Several get one page that compares them. Nothing is written if a manifest is refused.
 */
export async function writeReport(
  given: readonly string[],
  { keys = [], out }: { keys?: readonly KeyObject[]; out?: string } = {},
): Promise<Reported> {
  const folders: Reported["folders"][number][] = [];
  const opened: Opened[] = [];
  let total = 0;
  for (const folder of await runFolders(given)) {
    const found = await inspect(folder, keys);
    const verdict = found.kind === "unreadable" ? "not-intact" : folderVerdict(found);
    folders.push({ folder, verdict, problems: found.problems });
    if (found.kind === "unreadable") continue;
    opened.push(found);
    for (const bytes of found.files.values()) total += bytes.length;
    if (total > MOST_FOLDER_BYTES) refuse(`The runs hold more than ${MOST_FOLDER_BYTES} bytes. Give fewer.`);
  }
  const [only, place] = [opened[0], folders[0]?.folder];
  if (!only || place === undefined || opened.length < folders.length) return { written: [], folders };

  if (out === undefined && given.length === 1 && place === given[0]) {
    const views = await renderViews(only);
    await writeViews(place, views, only.statement.subject.map(({ name }) => name).filter(isViewName));
    return { written: [...views.keys()].map((name) => join(place, name)), folders };
  }
  const file = out ?? join(given.length === 1 ? (given[0] ?? "") : "", REPORT_FILE);
  await inOutFolder(dirname(file), () => mkdir(dirname(file), { recursive: true }));
  await writeViews(dirname(file), new Map([[basename(file), await renderComparison(opened)]]));
  return { written: [file], folders };
}
